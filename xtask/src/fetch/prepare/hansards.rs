//! The English–French files of the HLT-NAACL 2003 shared task.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::mem::decode_latin1;

use super::{Links, links_line, pair_line, sorted_entries, write_gold};
use crate::fetch::copy_contents;
use crate::gzip;

/// The split of Taskar, Lacoste-Julien and Klein (2005).
const TRAINING_PAIRS: usize = 100;
/// The unlabelled sample takes every 11th pair, so that it spans nearly all the debates.
const SAMPLE_STEP: usize = 11;
const SAMPLE_PAIRS: usize = 100_000;

pub fn prepare(upstream: &Path, set: &Path) -> Result<()> {
    let naacl = set.join("naacl");
    for folder in ["test", "trial", "answers"] {
        copy_contents(&upstream.join(folder), &naacl)?;
    }
    let gold = read_gold(&naacl.join("test"), &naacl.join("test.wa.nonullalign"))?;
    let (train, test) = gold.split_at_checked(TRAINING_PAIRS).context("too few gold pairs")?;
    write_gold(set, "train", train)?;
    write_gold(set, "test", test)?;
    write_gold(set, "dev", &read_gold(&naacl.join("trial"), &naacl.join("trial.wa"))?)?;
    gzip::write(&set.join("parallel.txt.gz"), |out| write_sample(&upstream.join("training"), out))
}

fn read_latin1(path: &Path) -> Result<String> {
    Ok(decode_latin1(&fs::read(path).with_context(|| path.display().to_string())?).into_owned())
}

/// The lines of text and links for the sentences of `STEM.e` and `STEM.f`.
fn read_gold(stem: &Path, links: &Path) -> Result<Vec<(String, String)>> {
    let mut by_sentence: HashMap<usize, Links> = HashMap::new();
    for line in read_latin1(links)?.lines() {
        let [sentence, i, j, kind] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("{}: `{line}` is not a link", links.display());
        };
        let position =
            |from_one: &str| from_one.parse::<usize>()?.checked_sub(1).context("a null link");
        let links = by_sentence.entry(sentence.parse()?).or_default();
        *links.entry((position(i)?, position(j)?)).or_default() |= kind == "S";
    }
    let english = read_latin1(&stem.with_extension("e"))?;
    let french = read_latin1(&stem.with_extension("f"))?;
    let pairs = english.lines().zip(french.lines()).map(|(english, french)| {
        let ((number, english), (_, french)) = (untag(english)?, untag(french)?);
        Ok((
            pair_line(english, french),
            links_line(&by_sentence.remove(&number).unwrap_or_default()),
        ))
    });
    pairs.collect()
}

/// The number and words of `<s snum=N> words </s>`.
fn untag(line: &str) -> Result<(usize, &str)> {
    let parts = || line.strip_prefix("<s snum=")?.strip_suffix("</s>")?.split_once('>');
    let (number, words) = parts().with_context(|| format!("`{line}` is not a tagged sentence"))?;
    Ok((number.parse()?, words))
}

fn write_sample(debates: &Path, out: &mut dyn Write) -> Result<()> {
    let mut seen = 0;
    for path in
        sorted_entries(debates)?.iter().filter(|path| path.extension() == Some("e".as_ref()))
    {
        let (english, french) = (read_latin1(path)?, read_latin1(&path.with_extension("f"))?);
        for (english, french) in english.lines().zip(french.lines()) {
            if seen % SAMPLE_STEP == 0 && seen / SAMPLE_STEP < SAMPLE_PAIRS {
                out.write_all(pair_line(english, french).as_bytes())?;
            }
            seen += 1;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::read_to_string;

    use super::*;
    use crate::fetch::tests::write_tree;

    #[test]
    fn splits_the_gold_and_samples_across_debates() -> Result<()> {
        let tagged: String = (1..=101).map(|n| format!("<s snum={n:04}> a w{n}  </s>\n")).collect();
        let debate =
            |lines: std::ops::Range<u32>| lines.map(|n| format!("w{n} \n")).collect::<String>();
        let (upstream, set) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let files: [(&str, &[u8]); _] = [
            ("test/test.e", tagged.as_bytes()),
            ("test/test.f", tagged.as_bytes()),
            ("answers/test.wa.nonullalign", b"0101 2 1 P\n0101 1 1 S\n0101 1 1 P\n0001 2 2 S\n"),
            ("trial/trial.e", b"<s snum=1001> summer  </s>\n"),
            ("trial/trial.f", b"<s snum=1001> \xe9t\xe9  </s>\n"),
            ("trial/trial.wa", b"1001 1 1 S\n"),
            ("training/2.e", &debate(5..23).into_bytes()),
            ("training/2.f", &debate(105..123).into_bytes()),
            ("training/1.e", &debate(0..5).into_bytes()),
            ("training/1.f", &debate(100..105).into_bytes()),
        ];
        write_tree(upstream.path(), &files)?;
        prepare(upstream.path(), set.path())?;

        let read = |name| fs::read_to_string(set.path().join(name));
        assert_eq!(read("train.links")?, format!("1-1{}", "\n".repeat(100)));
        assert_eq!(read("test.txt")?, "a w101 ||| a w101\n");
        assert_eq!(read("test.links")?, "0-0 1?0\n");
        assert_eq!(read("dev.txt")?, "summer ||| été\n");
        assert_eq!(read("naacl/test.e")?, tagged);
        let sample = read_to_string(gzip::open(&set.path().join("parallel.txt.gz"))?)?;
        assert_eq!(sample, "w0 ||| w100\nw11 ||| w111\nw22 ||| w122\n");
        Ok(())
    }
}
