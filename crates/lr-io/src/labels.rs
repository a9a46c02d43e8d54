//! The ids of rows or columns.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The ids of a matrix's rows or of its columns: a run of numbers, or text as it was typed.
#[derive(Clone, Debug)]
pub struct Labels(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Numbered { base: usize, len: usize },
    Named(Names),
}

impl Labels {
    /// The ids `base`, `base + 1`, …, `len` in all.
    pub fn numbered(base: u32, len: usize) -> Self {
        Self(Kind::Numbered { base: base as usize, len })
    }

    /// Text ids in the given order, or `None` if one occurs twice.
    pub fn named(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        let mut names = Names::default();
        let distinct = ids
            .into_iter()
            .enumerate()
            .all(|(next, id)| names.intern(id.as_ref()) as usize == next);
        distinct.then_some(Self(Kind::Named(names)))
    }

    /// The number of ids.
    pub fn len(&self) -> usize {
        match &self.0 {
            Kind::Numbered { len, .. } => *len,
            Kind::Named(names) => names.ids.ends.len(),
        }
    }

    /// Whether there are no ids.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the ids are text, not a run of numbers.
    pub fn is_named(&self) -> bool {
        matches!(self.0, Kind::Named(_))
    }

    /// The id at `position`, which counts from 0.
    ///
    /// # Panics
    /// If `position` is not below [`len`](Self::len).
    pub fn id(&self, position: usize) -> Cow<'_, str> {
        assert!(position < self.len(), "no id at position {position}");
        match &self.0 {
            Kind::Numbered { base, .. } => (base + position).to_string().into(),
            Kind::Named(names) => names.ids.get(position).into(),
        }
    }

    /// The position of `id`, in constant time. As text ids, `7` and `007` differ.
    pub fn position(&self, id: &str) -> Option<usize> {
        match &self.0 {
            Kind::Numbered { base, len } => {
                id.parse::<usize>().ok()?.checked_sub(*base).filter(|position| position < len)
            }
            Kind::Named(names) => names.find(names.key(id), id).map(|position| position as usize),
        }
    }

    /// The ids in order.
    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|position| self.id(position))
    }
}

/// Strings laid end to end, which spares each an allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    pub text: String,
    pub ends: Vec<usize>,
}

impl Strings {
    fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.ends.push(self.text.len());
    }

    fn get(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[position]]
    }
}

/// An id in one word. Up to seven bytes are held whole, under their count, so most look-ups never
/// touch the text; a longer id is a hash under the top byte of [`LONG`].
type Key = u64;
const LONG: Key = 0xff << 56;

#[inline]
fn short_key(id: &str) -> Option<Key> {
    let packed = || id.bytes().rev().fold(0, |key, byte| key << 8 | Key::from(byte));
    (id.len() < 8).then(|| packed() | (id.len() as Key) << 56)
}

/// Ids as one thread met them, repeats included, waiting for their positions.
#[derive(Default)]
pub(crate) struct IdBatch {
    keys: Vec<Key>,
    long: Strings,
}

impl IdBatch {
    #[inline]
    pub fn push(&mut self, id: &str) {
        self.keys.push(short_key(id).unwrap_or_else(|| {
            self.long.push(id);
            LONG
        }));
    }
}

/// Distinct ids, in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub ids: Strings,
    positions: HashTable<(Key, u32)>,
    hasher: RandomState,
}

impl Names {
    fn key(&self, id: &str) -> Key {
        short_key(id).unwrap_or_else(|| self.hasher.hash_one(id) | LONG)
    }

    /// `id` is looked at only under a long key.
    #[inline]
    fn find(&self, key: Key, id: &str) -> Option<u32> {
        let matches = |&(other, position): &(Key, u32)| {
            other == key && (key < LONG || self.ids.get(position as usize) == id)
        };
        self.positions.find(self.hasher.hash_one(key), matches).map(|&(_, position)| position)
    }

    /// The position of `id`, which is added if new.
    fn intern(&mut self, id: &str) -> u32 {
        let key = self.key(id);
        self.find(key, id).unwrap_or_else(|| {
            let position = self.ids.ends.len() as u32;
            let hash = |entry: &(Key, u32)| self.hasher.hash_one(entry.0);
            self.positions.insert_unique(hash(&(key, position)), (key, position), hash);
            self.ids.push(id);
            position
        })
    }

    /// The position of each id of `batch`, adding the new ones.
    pub fn intern_batch(&mut self, batch: &IdBatch) -> Vec<u32> {
        let mut long_ids = 0;
        let position = |&key: &Key| {
            if key == LONG {
                long_ids += 1;
                return self.intern(batch.long.get(long_ids - 1));
            }
            self.find(key, "").unwrap_or_else(|| {
                let bytes = key.to_le_bytes();
                self.intern(&String::from_utf8_lossy(&bytes[..usize::from(bytes[7])]))
            })
        };
        batch.keys.iter().map(position).collect()
    }
}

impl From<Names> for Labels {
    fn from(names: Names) -> Self {
        Self(Kind::Named(names))
    }
}
