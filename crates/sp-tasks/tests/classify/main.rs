//! Classification as a library.

mod bayes;
mod formats;
mod learning;
mod scores;

use sp_tasks::Input;
use sp_tasks::classify::Source;

fn text(contents: &str) -> Source {
    Input::text("rows", contents).into()
}
