//! Each variable's distribution given the rest of a whole row. It needs no `Z`, whatever the graph.

use super::terms::Terms;

/// A variable's place in one term.
struct Link {
    term: usize,
    stride: usize,
}

pub(super) struct Conditionals<'a> {
    terms: &'a Terms,
    links: Vec<Vec<Link>>,
}

/// One row's cell in each term's table.
#[derive(Default)]
pub(super) struct Cells(Vec<usize>);

impl<'a> Conditionals<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        let mut links = Vec::from_iter(terms.shares().iter().map(|_| Vec::new()));
        for (term, scope) in terms.graph().scopes().iter().enumerate() {
            let mut stride = 1;
            for &variable in scope.iter().rev() {
                links[variable as usize].push(Link { term, stride });
                stride *= terms.shares()[variable as usize].len();
            }
        }
        Self { terms, links }
    }

    pub fn locate(&self, row: &[u32], cells: &mut Cells) {
        cells.0.clear();
        cells.0.extend(
            (0..self.terms.graph().scopes().len()).map(|term| self.terms.graph().part(term, row)),
        );
    }

    /// Follows a change of `variable`'s state.
    pub fn relocate(&self, variable: usize, from: u32, to: u32, cells: &mut Cells) {
        for &Link { term, stride } in &self.links[variable] {
            cells.0[term] = cells.0[term] + to as usize * stride - from as usize * stride;
        }
    }

    /// Overwrites `chances` with the distribution of `variable`, which is now in `state`, and returns
    /// the logarithm of that state's.
    pub fn distribution(
        &self,
        scores: &[f64],
        cells: &Cells,
        (variable, state): (usize, u32),
        chances: &mut Vec<f64>,
    ) -> f64 {
        let (links, state) = (&self.links[variable], state as usize);
        let score = |other: usize| -> f64 {
            links
                .iter()
                .map(|link| scores[cells.0[link.term] + other * link.stride - state * link.stride])
                .sum()
        };
        chances.clear();
        chances.extend((0..self.terms.shares()[variable].len()).map(score));
        let top = chances.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let own = chances[state] - top;
        chances.iter_mut().for_each(|score| *score = (*score - top).exp());
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        own - total.ln()
    }

    /// Adds `scale * amounts[s]` to each cell that the row would have with `variable` in state `s`.
    pub fn spread(
        &self,
        cells: &Cells,
        (variable, state): (usize, u32),
        scale: f64,
        amounts: &[f64],
        out: &mut [f64],
    ) {
        for &Link { term, stride } in &self.links[variable] {
            let first = cells.0[term] - state as usize * stride;
            for (other, amount) in amounts.iter().enumerate() {
                out[first + other * stride] += scale * amount;
            }
        }
    }
}
