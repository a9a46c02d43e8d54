//! A [`Panel`] for serde: its shape, and its rows as one run of bytes in the machine's own order.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::panel::width;
use crate::{Lane, Panel};

struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl Serialize for Panel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.nrows(), self.ncols(), Bytes(bytemuck::cast_slice(self.padded())))
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Panel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (rows, cols, bytes): (usize, usize, &[u8]) = Deserialize::deserialize(deserializer)?;
        let lanes = rows.checked_mul(width(cols));
        if lanes.and_then(|lanes| lanes.checked_mul(size_of::<Lane>())) != Some(bytes.len()) {
            return Err(D::Error::invalid_length(bytes.len(), &"the padded rows of the panel"));
        }
        let mut panel = Self::zeros(rows, cols);
        bytemuck::cast_slice_mut(panel.padded_mut()).copy_from_slice(bytes);
        Ok(panel)
    }
}
