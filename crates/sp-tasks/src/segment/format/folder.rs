//! The files of a folder by their stems, and lists of stems.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use sp_io::quoted;

use super::shown;
use crate::{Error, Input, Result};

pub const PICTURES: &[&str] = &["png", "jpg", "jpeg", "tif", "tiff"];
/// What people add to a picture's stem to name its mask.
const SUFFIXES: [&str; 8] = ["", "_mask", "-mask", ".mask", "_label", "_gt", "_seg", "_L"];

pub struct Folder {
    pub path: PathBuf,
    files: BTreeMap<OsString, Vec<PathBuf>>,
}

pub fn stem(path: &Path) -> &OsStr {
    path.file_stem().unwrap_or_default()
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Folder {
    /// Skips hidden files, folders, and files with other extensions. Some must be left.
    pub fn open(path: &Path, extensions: &[&str]) -> Result<Self> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for entry in path.read_dir().map_err(|error| Error::io(path, error))? {
            let file = entry.map_err(|error| Error::io(path, error))?.path();
            let is_wanted = file
                .extension()
                .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)));
            if is_wanted && !stem(&file).as_encoded_bytes().starts_with(b".") && !file.is_dir() {
                files.entry(stem(&file).to_owned()).or_default().push(file);
            }
        }
        if files.is_empty() {
            return Err(Error::new(format!(
                "this folder has no file that ends in .{}",
                extensions.join(", .")
            ))
            .in_file(path)
            .with_help(
                "name the folder that holds the files themselves; those inside it are not searched",
            ));
        }
        files.values_mut().for_each(|paths| paths.sort());
        Ok(Self { path: path.to_owned(), files })
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    fn get(&self, stem: &OsStr) -> Result<Option<&Path>> {
        match self.files.get(stem).map_or(&[][..], Vec::as_slice) {
            [first, second, ..] => {
                Err(Error::new(format!("this file has the same stem as {}", shown(first)))
                    .in_file(second)
                    .with_help("files are paired by their stems, so rename or remove one"))
            }
            paths => Ok(paths.first().map(PathBuf::as_path)),
        }
    }

    /// The file that goes with a picture.
    pub fn partner(&self, picture: &Path) -> Result<Option<&Path>> {
        let stems =
            SUFFIXES.iter().map(|suffix| OsString::from_iter([stem(picture), suffix.as_ref()]));
        stems.into_iter().find_map(|stem| self.get(&stem).transpose()).transpose()
    }

    /// The files that a list names, in its order; without one, all in the order of their stems.
    pub fn select(&self, list: Option<&Input>) -> Result<Vec<&Path>> {
        match list {
            Some(list) => Self::select_among(std::slice::from_ref(self), list),
            None => self.files.keys().filter_map(|stem| self.get(stem).transpose()).collect(),
        }
    }

    /// A line is a stem, a file's name or a path, and may go on with other columns.
    pub fn select_among<'a>(folders: &'a [Self], list: &Input) -> Result<Vec<&'a Path>> {
        let (mut lines, mut paths) = (list.lines()?, Vec::new());
        while let Some(line) = lines.next_line()? {
            let text = line.text.trim();
            if text.is_empty() {
                continue;
            }
            let first = |separators: &[char]| text.split(separators).next().unwrap_or(text);
            let (cell, word) =
                (first(&['\t', ',', ';']).trim().trim_matches('"'), first(&[' ', '\t']));
            let names = [text, cell].into_iter().chain([word, cell].map(file_name));
            let mut stems = names.flat_map(|name| {
                [
                    name,
                    name.rsplit_once('.')
                        .filter(|parts| {
                            PICTURES.iter().any(|known| parts.1.eq_ignore_ascii_case(known))
                        })
                        .map_or(name, |parts| parts.0),
                ]
                .map(OsStr::new)
            });
            let found = stems
                .find_map(|stem| folders.iter().find_map(|folder| folder.get(stem).transpose()));
            paths.push(found.transpose()?.ok_or_else(|| {
                let places =
                    Vec::from_iter(folders.iter().map(|folder| shown(&folder.path))).join(" or ");
                line.error(format!("there is no picture {} in {places}", quoted(text)))
                    .with_help("each line is a picture's name, with or without its extension")
            })?);
        }
        if paths.is_empty() {
            return Err(Error::new("this list names no picture").in_file(list.name()));
        }
        Ok(paths)
    }
}
