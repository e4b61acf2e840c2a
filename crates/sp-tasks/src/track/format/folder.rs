//! Finds the sequences of a folder.

use std::path::{Path, PathBuf};

use sp_io::{Error, Result};

/// Which file of a sequence is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Detections,
    Truth,
}

impl Kind {
    fn stem(self) -> &'static str {
        if self == Self::Detections { "det" } else { "gt" }
    }

    /// Its file in a sequence's folder.
    pub fn inside(self, folder: &Path) -> Option<PathBuf> {
        let names = ["txt", "txt.gz", "csv"].map(|ending| format!("{}.{ending}", self.stem()));
        let places = [folder.join(self.stem()), folder.to_owned()];
        places
            .iter()
            .flat_map(|place| names.iter().map(|name| place.join(name)))
            .find(|path| path.is_file())
    }

    /// The folder of the sequence whose file this is, if it is named as such files are.
    pub fn folder_of(self, file: &Path) -> Option<&Path> {
        let parent = file.parent().filter(|_| stem(file).as_deref() == Some(self.stem()))?;
        if parent.ends_with(self.stem()) { parent.parent() } else { Some(parent) }
    }

    /// Each sequence's name and file, by name. `path` is a folder of sequences' folders, a folder
    /// of `SEQUENCE.txt` files, one sequence's folder, or one file.
    pub fn find(self, path: &Path) -> Result<Vec<(String, PathBuf)>> {
        if !path.is_dir() {
            if path != Path::new("-") {
                path.metadata().map_err(|error| Error::io(path, error))?;
            }
            let name = self.folder_of(path).and_then(name).or_else(|| stem(path));
            return Ok(vec![(name.unwrap_or("sequence".into()), path.to_owned())]);
        }
        if let Some(file) = self.inside(path) {
            return Ok(vec![(name(path).unwrap_or("sequence".into()), file)]);
        }
        let entries =
            path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| Error::io(path, error))?;
        entries.retain(|entry| name(entry).is_some_and(|name| !name.starts_with('.')));
        let mut found =
            Vec::from_iter(entries.iter().filter_map(|entry| name(entry).zip(self.inside(entry))));
        if found.is_empty() {
            let files = entries.into_iter().filter(|entry| entry.is_file());
            found.extend(files.filter_map(|file| stem(&file).zip(Some(file))));
        }
        found.sort();
        if let Some([(name, _), (_, file)]) = found.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::new(format!("there are two files for {name}"))
                .in_file(file)
                .with_help("remove one"));
        }
        if found.is_empty() {
            let help =
                format!("lay it out as SEQUENCE/{0}/{0}.txt, or as SEQUENCE.txt", self.stem());
            return Err(Error::new("this folder holds no sequence").in_file(path).with_help(help));
        }
        Ok(found)
    }
}

fn name(path: &Path) -> Option<String> {
    let real = || Path::new(".").join(path).canonicalize().ok()?.file_name().map(ToOwned::to_owned);
    Some(path.file_name().map(ToOwned::to_owned).or_else(real)?.to_string_lossy().into_owned())
}

/// The name of a text file without its endings.
fn stem(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    let (stem, ending) = name.trim_end_matches(".gz").rsplit_once('.')?;
    ["txt", "csv"].iter().any(|known| ending.eq_ignore_ascii_case(known)).then(|| stem.to_owned())
}
