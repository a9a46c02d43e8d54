//! Fits on blocks of rows that exchange only bytes, against the same fits in one piece.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use lr_fit::cluster::{self, Block, Cluster, Reply};
use lr_fit::{Bounds, Control, Duplicates, Entries, Fit, Settings, Status, Triplets, complete};
use lr_io::Labels;
use lr_sim::{Completion, Instance, Pattern};

use crate::settings;

/// Blocks in this process. Before every `loss_every`th message, one of them is replaced by a new one.
struct Simulated {
    cells: Vec<Entries>,
    blocks: Mutex<Vec<Block>>,
    loss_every: usize,
    messages: AtomicUsize,
    /// The size of each array that a block gave to be added up.
    summands: Mutex<Vec<usize>>,
}

impl Simulated {
    fn new(entries: &Entries, count: usize, loss_every: usize) -> Self {
        let (rows, cols) = entries.shape();
        let part = |block: usize| {
            let (first, end) = (block * rows / count, (block + 1) * rows / count);
            let mut cells = Triplets::default();
            for (i, j, value) in entries.iter().filter(|cell| (first..end).contains(&cell.0)) {
                cells.push((i - first) as u32, j as u32, value);
            }
            Entries::from_triplets(end - first, cols, cells, Duplicates::Refuse).unwrap()
        };
        let cells: Vec<Entries> = (0..count).map(part).collect();
        let blocks = Mutex::new(cells.iter().cloned().map(Block::new).collect());
        Self {
            cells,
            blocks,
            loss_every,
            messages: AtomicUsize::new(0),
            summands: Mutex::default(),
        }
    }

    fn fit(&self, settings: &Settings) -> Result<Fit, lr_fit::Error> {
        let rows = Labels::numbered(1, self.cells.iter().map(|part| part.shape().0).sum());
        let columns = Labels::numbered(1, self.cells[0].shape().1);
        cluster::complete(self, &rows, &columns, settings, &Control::default())
    }
}

impl Cluster for Simulated {
    fn ask(&self, messages: Vec<Vec<u8>>, _: bool) -> Result<Vec<Reply>, String> {
        let (mut blocks, number) =
            (self.blocks.lock().unwrap(), self.messages.fetch_add(1, Ordering::Relaxed) + 1);
        if number % self.loss_every == 0 {
            let lost = number / self.loss_every % blocks.len();
            blocks[lost] = Block::new(self.cells[lost].clone());
        }
        let answer = |(block, message): (&mut Block, &Vec<u8>)| block.answer(message).unwrap();
        let replies: Vec<Reply> =
            blocks.iter_mut().zip(messages.iter().cycle()).map(answer).collect();
        if let Reply::Sum(values) = &replies[0] {
            self.summands.lock().unwrap().push(values.len());
        }
        Ok(replies)
    }
}

fn both(entries: &Entries, settings: &Settings) -> [Fit; 2] {
    let whole = complete(entries, settings, &Control::default()).unwrap();
    let spread = Simulated::new(entries, 3, usize::MAX).fit(settings).unwrap();
    assert_eq!([whole.summary.status, spread.summary.status], [Status::Converged; 2]);
    assert_eq!(whole.summary.warnings, spread.summary.warnings);
    [whole, spread]
}

#[test]
fn a_rank_and_a_penalty_reach_the_same_objective() {
    let shapes = [(300, 120, 1.0), (40, 300, 1e-150), (200, 12, 1e100)];
    for (seed, (rows, cols, scale)) in shapes.into_iter().enumerate() {
        let recipe = Completion::new(rows, cols, 3, rows * cols / 2).gaussian_factors();
        let entries = recipe.noise(0.3).seed(seed as u64).draw().unwrap().entries;
        let entries = entries.map(|_, _, value| scale * value);
        for (rank, lambda) in [(3, 0.0), (2, 1.0), (8, 6.0)] {
            let [whole, spread] = both(&entries, &settings(Some(rank), lambda * scale));
            let ratio = spread.summary.objective.unwrap() / whole.summary.objective.unwrap();
            assert!((ratio - 1.0).abs() < 1e-9, "{ratio} at rank {rank} of {rows} x {cols}");
            assert_eq!(spread.summary.rank, whole.summary.rank);
        }
    }
}

#[test]
fn groups_that_share_no_line_are_all_fitted() {
    let mut cells = Triplets::default();
    for (i, j) in
        (0..90).flat_map(|i| (0..90).map(move |j| (i, j))).filter(|(i, j)| i / 30 == j / 30)
    {
        let (size, wave) = (f64::from([100, 10, 1][i as usize / 30]), |k| 2.0 + f64::from(k).sin());
        cells.push(i, j, size * (wave(i) * wave(j) + 0.1 * wave(i * j)));
    }
    let entries = Entries::from_triplets(90, 90, cells, Duplicates::Refuse).unwrap();
    for lambda in [0.0, 5.0] {
        let [whole, spread] = both(&entries, &settings(Some(1), lambda)).map(|fit| fit.summary);
        assert!(spread.warnings[0].contains("3 unlinked groups"));
        let ratio = spread.objective.unwrap() / whole.objective.unwrap();
        assert!((ratio - 1.0).abs() < 1e-6, "{ratio} at {lambda}");
    }
}

#[test]
fn exact_data_is_recovered_with_no_settings() {
    let instance = Completion::new(300, 100, 4, 9000).kappa(100.0).draw().unwrap();
    let [_, spread] = both(&instance.entries, &Settings::default());
    assert!(instance.error(spread.model.factors()) < 1e-6);
    assert_eq!(spread.summary.rank, 4);
}

#[test]
fn noisy_data_is_predicted_as_well_and_as_honestly() {
    let uneven = Pattern::PowerLaw { exponent: 0.7 };
    let cases = [(900, 300, uneven), (1500, 30, Pattern::Uniform), (30, 1500, Pattern::Uniform)];
    for (rows, cols, pattern) in cases {
        let recipe = Completion::new(rows, cols, 2, 25_000).gaussian_factors().noise(0.5);
        let Instance { entries, truth } = recipe.pattern(pattern).draw().unwrap();
        let bounds = Bounds::new(-8.0, 8.0).unwrap();
        let fits = both(&entries, &Settings { bounds, ..Settings::default() });
        let [whole, spread] = fits.each_ref().map(|fit| {
            let error = fit.model.factors().distance(&truth) / ((rows * cols) as f64).sqrt();
            [error.hypot(0.5), fit.summary.estimated_rmse.unwrap(), fit.model.predict(None, 0)]
        });
        assert!((spread[0] / whole[0] - 1.0).abs() < 0.005, "{spread:?} against {whole:?}");
        assert!((spread[1] / whole[1] - 1.0).abs() < 0.02, "{spread:?} against {whole:?}");
        assert!((spread[2] - whole[2]).abs() < 0.1, "{spread:?} against {whole:?}");
    }
}

#[test]
fn lost_blocks_change_no_bit() {
    let recipe = Completion::new(90, 40, 2, 1500).gaussian_factors();
    let cases = [
        (0.3, Settings::default(), 301),
        (0.0, Settings::default(), 3),
        (0.3, settings(Some(3), 1.0), 3),
    ];
    for (noise, settings, loss_every) in cases {
        let entries = recipe.noise(noise).draw().unwrap().entries;
        let [calm, troubled] =
            [usize::MAX, loss_every].map(|every| Simulated::new(&entries, 3, every));
        let [expected, found] = [&calm, &troubled].map(|cluster| cluster.fit(&settings).unwrap());
        assert!(troubled.messages.into_inner() > calm.messages.into_inner() + 2);
        assert_eq!(found.model.factors(), expected.model.factors());
    }
}

#[test]
fn what_a_step_sends_does_not_grow_with_the_rows() {
    let largest = |rows: usize| {
        let entries = Completion::new(rows, 30, 2, 15 * rows).noise(0.01).draw().unwrap().entries;
        let cluster = Simulated::new(&entries, 2, usize::MAX);
        assert_eq!(cluster.fit(&settings(Some(2), 0.01)).unwrap().summary.rank, 2);
        cluster.summands.into_inner().unwrap().into_iter().max()
    };
    assert_eq!(largest(100), largest(2000));
}

#[test]
fn settings_that_need_the_whole_table_are_refused() {
    let entries = Completion::new(20, 10, 1, 100).draw().unwrap().entries;
    let cases = [
        (settings(None, 1.0), "needs --rank"),
        (Settings { scale: true, ..Settings::default() }, "takes only"),
        (settings(Some(11), 1.0), "1 to 10"),
    ];
    for (settings, cause) in cases {
        let error = Simulated::new(&entries, 2, usize::MAX).fit(&settings).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
