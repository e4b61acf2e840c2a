use sp_core::Silent;
use sp_graphical::bayes_net::{Builder, Search, Structure, demo};
use sp_graphical::rows::{self, Fill, Options};
use sp_graphical::{Data, Net};
use sp_io::{Output, Result};

use crate::report;

const DAYS: usize = 3000;
const MISSING: f64 = 0.2;

pub fn demo(out: &mut Output) -> Result<()> {
    let truth = demo::net();
    let days = Data::read(demo::days(DAYS, MISSING, 0)?, &Silent)?;
    let learned = Builder::new().fit(&days, &Silent)?.net;
    writeln!(out, "A Bayes net, on {DAYS} generated mornings with a fifth of the cells empty.")?;
    writeln!(out, "Where the data cannot tell an arc's direction, either is as good.\n")?;
    let mut lines = vec![("variable", format!("{:22}learned parents", "true parents"))];
    for (v, variable) in truth.variables().iter().enumerate() {
        lines.push((&variable.name, format!("{:22}{}", parents(&truth, v), parents(&learned, v))));
    }
    report::table(out, &lines)?;

    let test = Data::read_for(demo::days(DAYS, 0.0, 1)?, days.variables(), &Silent)?;
    let fit = |builder: Builder| builder.fit(&days, &Silent).map(|fitted| fitted.net);
    let nets = [
        ("no arcs", &fit(Builder::new().max_parents(0))?),
        ("Chow–Liu tree", &fit(Builder::new().search(Search::ChowLiu))?),
        ("learned arcs", &learned),
        ("true arcs", &Builder::new().fit_tables(&days, &Structure::of(&truth)?, &Silent)?.net),
    ];
    let mut lines = Vec::new();
    for (name, net) in nets {
        lines.push((
            name,
            format!("{:.3}", rows::score(net, &test, Options::new())?.log_likelihood),
        ));
    }
    writeln!(out, "\nLog-likelihood a row, on {DAYS} other mornings:")?;
    report::table(out, &lines)?;

    writeln!(out, "\nFour mornings with holes, filled:")?;
    let holed = demo::days(4, 2.0 * MISSING, 2)?;
    let mut text = holed.lines()?;
    while let Some(line) = text.next_line()? {
        writeln!(out, "{}", line.text)?;
    }
    writeln!(out)?;
    rows::impute_table(&learned, holed, Fill::MostProbable, out, Options::new())?;

    writeln!(out, "\nWith your own table:")?;
    writeln!(out, "  sp bn fit mornings.csv --model my.bif")?;
    writeln!(out, "  sp bn draw --model my.bif --out my.svg")?;
    writeln!(out, "  sp infer my.bif --query marginals --evidence late=yes")
}

fn parents(net: &Net, variable: usize) -> String {
    let parents = net.parents(variable).unwrap_or_default().iter();
    let names = Vec::from_iter(parents.map(|&p| net.variables()[p as usize].name.as_str()));
    if names.is_empty() { "-".into() } else { names.join(", ") }
}
