//! Builds a Bayes net, and sees one cause explain another away.

use sp_graphical::{Net, Result, Variable};

fn main() -> Result<()> {
    let variables = ["rain", "sprinkler", "wet"].map(|name| Variable::new(name, ["no", "yes"]));
    // A row for each state of the parents, of which the last varies fastest.
    let wet = vec![0.99, 0.01, 0.1, 0.9, 0.1, 0.9, 0.01, 0.99];
    let (parents, tables) =
        (vec![vec![], vec![], vec![0, 1]], vec![vec![0.8, 0.2], vec![0.7, 0.3], wet]);
    let net = Net::bayes(variables.to_vec(), parents, tables)?;

    let wet = net.query().given("wet", "yes")?;
    println!("P(rain | wet) = {:.3}", wet.clone().marginals()?.value[0][1]);
    let watered = wet.given("sprinkler", "yes")?;
    println!("P(rain | wet, sprinkler) = {:.3}", watered.marginals()?.value[0][1]);
    Ok(())
}
