//! A model in several .safetensors files, with the JSON index that says which has each tensor.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::file::{ArrayFile, MAX_TENSORS_HEADER_BYTES};

pub(crate) struct Shards {
    folder: PathBuf,
    /// Each tensor's file.
    files: BTreeMap<String, String>,
    last_opened: Option<(String, Box<ArrayFile>)>,
}

impl Shards {
    /// The `index` was read from `path`, beside which the shards lie.
    pub(crate) fn of(index: impl Read, path: &Path) -> Result<Self> {
        const NO_INDEX: &str =
            "it is no index of .safetensors shards, which is JSON with a `weight_map`";
        let mut index: Value =
            serde_json::from_reader(index.take(MAX_TENSORS_HEADER_BYTES)).context(NO_INDEX)?;
        let files = index.get_mut("weight_map").context(NO_INDEX)?.take();
        let files: BTreeMap<String, String> = serde_json::from_value(files).context(NO_INDEX)?;
        for file in files.values() {
            let stays_within = Path::new(file)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            ensure!(stays_within, "the shard {file:?} is outside the folder of its index");
        }
        Ok(Self { folder: path.parent().unwrap_or(path).into(), files, last_opened: None })
    }

    /// Shard by shard, so that each is opened once.
    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.files.keys().cloned());
        names.sort_by_key(|name| &self.files[name]);
        names
    }

    /// The shard that has the tensor `name`, which must be one of [its own](Shards::names).
    pub(crate) fn shard_with(&mut self, name: &str) -> Result<&mut ArrayFile> {
        let file = &self.files[name];
        let place = || format!("cannot read the shard {file:?}");
        let shard = match self.last_opened.take().filter(|(open, _)| open == file) {
            Some((_, shard)) => shard,
            None => ArrayFile::open(&self.folder.join(file)).with_context(place)?.into(),
        };
        let has_it =
            matches!(&*shard, ArrayFile::Tensors { metadata, .. } if metadata.info(name).is_some());
        ensure!(has_it, "the index puts {name:?} in {file:?}, which does not have it");
        Ok(&mut self.last_opened.insert((file.clone(), shard)).1)
    }

    /// Refuses a shard that is missing or cut short, before time is spent on the others.
    pub(crate) fn check_are_whole(&mut self) -> Result<()> {
        for name in self.names() {
            let outcome = self.shard_with(&name)?.check_is_whole();
            outcome.with_context(|| format!("cannot read the shard {:?}", self.files[&name]))?;
        }
        Ok(())
    }
}
