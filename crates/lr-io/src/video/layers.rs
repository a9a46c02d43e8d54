//! Folders of pictures that replace an earlier run's only once all are written.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Frame;
use crate::error::blame;
use crate::{Error, Problem};

/// Lists the files of the last run, so that the next removes those and nobody else's.
const LISTING: &str = ".lr-frames";

/// `FOLDER/LAYER/NAME.png` for each layer of each frame. Dropping it leaves nothing behind.
#[must_use = "nothing is written until `commit`"]
pub struct LayerFolders<const LAYERS: usize> {
    folder: PathBuf,
    layers: [&'static str; LAYERS],
    staging: TempDir,
}

impl<const LAYERS: usize> LayerFolders<LAYERS> {
    /// Prepares to write the `layers` under `folder`, which need not exist yet.
    pub fn create(folder: impl AsRef<Path>, layers: [&'static str; LAYERS]) -> Result<Self, Error> {
        let folder = folder.as_ref().to_path_buf();
        let staging = blame(&folder.display().to_string(), || {
            let staging = staging(&folder)?;
            for layer in layers {
                if folder.join(layer).metadata().is_ok_and(|found| !found.is_dir()) {
                    return Err(Problem::content(format!(
                        "the file {layer} is in the way of a folder"
                    )));
                }
                fs::create_dir(staging.path().join(layer))?;
            }
            Ok(staging)
        })?;
        Ok(Self { folder, layers, staging })
    }

    /// Writes one picture for each layer, under its own name.
    pub fn write(&self, pictures: [&Frame; LAYERS]) -> Result<(), Error> {
        self.layers.iter().zip(pictures).try_for_each(|(layer, picture)| {
            let mut file = Path::new(layer).join(picture.name()).into_os_string();
            file.push(".png");
            blame(&self.folder.join(&file).display().to_string(), || {
                Ok(fs::write(self.staging.path().join(&file), picture.to_image().to_png()?)?)
            })
        })
    }

    /// Moves the pictures into place, and removes what is left of the last run's.
    pub fn commit(self) -> Result<(), Error> {
        blame(&self.folder.display().to_string(), || {
            let earlier = fs::read_to_string(self.folder.join(LISTING)).unwrap_or_default();
            let (earlier, mut listing): (HashSet<_>, _) = (earlier.lines().collect(), Vec::new());
            for layer in self.layers {
                let (from, to) = (self.staging.path().join(layer), self.folder.join(layer));
                let line = |name: &std::ffi::OsStr| format!("{layer}/{}", name.display());
                let names = |folder: &Path| -> io::Result<HashSet<_>> {
                    folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect()
                };
                fs::create_dir_all(&to)?;
                let (new, old) = (names(&from)?, names(&to)?);
                for name in &new {
                    fs::rename(from.join(name), to.join(name))?;
                    listing.push(line(name) + "\n");
                }
                for name in old.difference(&new).filter(|name| earlier.contains(&*line(name))) {
                    fs::remove_file(to.join(name))?;
                }
            }
            listing.sort();
            Ok(fs::write(self.folder.join(LISTING), listing.concat())?)
        })
    }
}

/// A temporary folder from which files can be renamed into `folder`: within that, or else within
/// its nearest ancestor that exists.
pub(super) fn staging(folder: &Path) -> Result<TempDir, Problem> {
    let folder = std::path::absolute(Path::new(".").join(folder))?;
    let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
    if !nearest.is_dir() {
        return Err(Problem::content(format!("{} is not a folder", nearest.display())));
    }
    Ok(tempfile::Builder::new().prefix(".lr-").tempdir_in(nearest)?)
}
