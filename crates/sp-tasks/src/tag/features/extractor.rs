//! Turns a sentence into numbered attributes.

use sp_io::counted;

use super::index::{ALONE, Index, Lookup, Symbols, UNKNOWN};
use super::template::{Rule, Template};
use super::view::View;
use crate::tag::Sentence;
use crate::{Error, Result};

/// The attributes of a sentence's tokens.
#[derive(Debug, Clone, Default)]
pub(in crate::tag) struct Attributes {
    pub ids: Vec<u32>,
    /// One for each id; none if all are 1.
    pub values: Vec<f32>,
    /// Where each token's ids end.
    pub ends: Vec<usize>,
}

impl Attributes {
    pub fn tokens(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
    }

    pub fn value(&self, place: usize) -> f32 {
        self.values.get(place).copied().unwrap_or(1.0)
    }
}

#[derive(Debug, Clone)]
pub(in crate::tag) struct Extractor {
    /// `None` where the tokens bring their own attributes.
    plan: Option<Plan>,
    pub index: Index,
}

/// A template, arranged so that each view of a cell is looked up once.
#[derive(Debug, Clone)]
struct Plan {
    template: Template,
    columns: usize,
    /// The distinct views of columns.
    channels: Vec<(usize, View)>,
    /// Each rule's group, and its macros' channels and offsets. As in CRF++, rules that differ only
    /// within their macros share their attributes, so they form a group.
    rules: Vec<(usize, Vec<(usize, isize)>)>,
    /// The first rule of each group.
    groups: Vec<usize>,
    /// What is read outside the sentence, from the farthest before to the farthest after.
    margins: Vec<String>,
}

impl Extractor {
    pub fn for_attributes() -> Self {
        Self { plan: None, index: Index::default() }
    }

    /// `template` has been checked against `columns`.
    pub fn for_columns(template: Template, columns: usize) -> Self {
        let (mut channels, mut groups, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        let mut reach = 0;
        for (place, rule) in template.rules.iter().enumerate() {
            let is_alike = |&first: &usize| template.rules[first].literals == rule.literals;
            let reads = rule.macros.iter().map(|read| {
                let channel = (read.column, read.view);
                reach = reach.max(read.offset.abs());
                (find_or_push(&mut channels, |known| *known == channel, channel), read.offset)
            });
            rules.push((find_or_push(&mut groups, is_alike, place), reads.collect()));
        }
        let margins = (-reach..=reach).filter(|&n| n != 0).map(|n| format!("_B{n:+}")).collect();
        let index = Index { groups: vec![Default::default(); groups.len()], ..Index::default() };
        Self { plan: Some(Plan { template, columns, channels, rules, groups, margins }), index }
    }

    pub fn template(&self) -> Option<&Template> {
        self.plan.as_ref().map(|plan| &plan.template)
    }

    pub fn columns(&self) -> Option<usize> {
        self.plan.as_ref().map(|plan| plan.columns)
    }

    /// The number of attributes.
    pub fn len(&self) -> usize {
        if self.plan.is_some() { self.index.grouped as usize } else { self.index.symbols.len() }
    }

    /// Gives new attributes the next numbers.
    pub fn learn(&mut self, sentence: &Sentence) -> Result<Attributes> {
        extract(self.plan.as_ref(), sentence, &mut self.index)
    }

    /// New attributes are [`UNKNOWN`].
    pub fn extract(&self, sentence: &Sentence) -> Result<Attributes> {
        extract(self.plan.as_ref(), sentence, &self.index)
    }

    /// Keeps the attributes in `order`, and numbers them by it. Returns each old number's new one.
    pub fn reorder(&mut self, order: &[u32]) -> Vec<u32> {
        let mut numbers = vec![UNKNOWN; self.len()];
        (0..).zip(order).for_each(|(new, &old)| numbers[old as usize] = new);
        let index = &mut self.index;
        if self.plan.is_some() {
            index.grouped = order.len() as u32;
            index.groups.iter_mut().for_each(|group| group.renumber(&numbers));
        } else {
            let old = std::mem::replace(&mut index.symbols, Symbols::with_capacity(order.len()));
            order.iter().for_each(|&number| _ = index.symbols.insert(old.text(number)));
        }
        numbers
    }

    /// Each attribute's name, as CRF++ would write it.
    pub fn names(&self) -> Vec<String> {
        let Index { symbols, groups, .. } = &self.index;
        let Some(plan) = &self.plan else { return symbols.iter().map(str::to_owned).collect() };
        let (mut names, stems) = (vec![String::new(); self.len()], self.index.stems.entries());
        for (group, &first) in groups.iter().zip(&plan.groups) {
            let Rule { literals, macros, .. } = &plan.template.rules[first];
            for [number, mut stem, last] in group.entries() {
                let mut cells = vec![last];
                for _ in 2..macros.len() {
                    let [_, shorter, cell] = stems.get(stem as usize).copied().unwrap_or_default();
                    cells.push(cell);
                    stem = shorter;
                }
                cells.push(stem);
                cells.truncate(macros.len());
                let cells = cells.iter().rev().map(|&cell| symbols.text(cell)).chain([""]);
                let pieces = literals.iter().zip(cells).flat_map(|(text, cell)| [text, cell]);
                names[number as usize] = pieces.collect();
            }
        }
        names
    }
}

fn find_or_push<T>(list: &mut Vec<T>, matches: impl Fn(&T) -> bool, item: T) -> usize {
    list.iter().position(matches).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn extract(plan: Option<&Plan>, sentence: &Sentence, mut index: impl Lookup) -> Result<Attributes> {
    match (plan, sentence.has_attributes) {
        _ if sentence.is_empty() => Ok(Attributes::default()),
        (Some(plan), false) => plan.apply(sentence, index),
        (None, true) => {
            let names = sentence.cells.iter().map(|name| &sentence.text[name.clone()]);
            let all_one = sentence.values.iter().all(|&value| value == 1.0);
            Ok(Attributes {
                ids: names.map(|name| index.symbol(name)).collect(),
                values: if all_one { Vec::new() } else { sentence.values.clone() },
                ends: sentence.ends.clone(),
            })
        }
        (Some(_), true) => Err(Error::new("the model reads columns, and these are attributes")),
        (None, false) => Err(Error::new("the model reads attributes, and these are columns")),
    }
}

impl Plan {
    fn apply(&self, sentence: &Sentence, mut index: impl Lookup) -> Result<Attributes> {
        let (length, reach) = (sentence.len(), self.margins.len() / 2);
        let mut widths = (0..length).map(|token| sentence.cells_of(token).len());
        if let Some(width) = widths.find(|&width| width != self.columns) {
            let (found, wanted) = (counted(width, "column"), self.columns);
            return Err(Error::new(format!("a token has {found}, but the model reads {wanted}")));
        }

        let margins = Vec::from_iter(self.margins.iter().map(|margin| index.symbol(margin)));
        let padded = length + 2 * reach;
        let mut symbols = Vec::with_capacity(padded * self.channels.len());
        let (mut cells, mut loaded) = (Vec::with_capacity(length), None);
        for &(column, view) in &self.channels {
            if loaded.replace(column) != Some(column) {
                cells.clear();
                cells.extend((0..length).map(|token| sentence.cell(token, column)));
            }
            symbols.extend(&margins[..reach]);
            view.read(&cells, |text| index.symbol(text), &mut symbols);
            symbols.extend(&margins[reach..]);
        }

        // Rule by rule, so that the look-ups in one table overlap their cache misses.
        let width = self.rules.len();
        let (mut ids, mut stems) = (vec![UNKNOWN; length * width], vec![ALONE; length]);
        for (place, (group, reads)) in self.rules.iter().enumerate() {
            let mut reads = reads.iter().map(|&(channel, offset)| {
                &symbols[(channel * padded + reach).wrapping_add_signed(offset)..][..length]
            });
            let ids = ids[place..].iter_mut().step_by(width);
            let Some(lasts) = reads.next_back() else {
                let constant = index.attribute(*group, [ALONE, 0]);
                ids.for_each(|id| *id = constant);
                continue;
            };
            let Some(firsts) = reads.next() else {
                ids.zip(lasts).for_each(|(id, &only)| *id = index.attribute(*group, [ALONE, only]));
                continue;
            };
            stems.copy_from_slice(firsts);
            for nexts in reads {
                stems
                    .iter_mut()
                    .zip(nexts)
                    .for_each(|(stem, &next)| *stem = index.stem([*stem, next]));
            }
            for ((id, &stem), &last) in ids.zip(&stems).zip(lasts) {
                *id = index.attribute(*group, [stem, last]);
            }
        }
        let ends = (1..=length).map(|tokens| tokens * width).collect();
        Ok(Attributes { ids, values: Vec::new(), ends })
    }
}
