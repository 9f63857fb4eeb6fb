//! Finds the cheapest trips between three towns, from text and from Rust's operators.

use tl::dsl::{Declaration, Index, ProgramBuilder, Relation};
use tl::ndarray::{Array1, Array2, array};
use tl::{Eager, Engine, Semiring};

const TRIPS: &str = "@semiring min-plus.  Trip(x, y) <- Road(x, y).  Trip(x, z) <- Trip(x, y), Road(y, z).";

fn main() -> tl::Result<()> {
    tl::silence_plugin_logs();
    let engine = Engine::pjrt(None)?;
    let none = f32::INFINITY;
    let road = array![[none, 4.0, 9.0], [none, none, 2.0], [1.0, none, none]];

    let trips = engine.compile_program(TRIPS, &[("Road", road.shape())], &Default::default())?;
    let cheapest: Array2<f32> = trips.call().with("Road", &road).run()?.array("Trip")?;
    println!("from the first town: {}", cheapest.row(0));

    let ([x, y], [trip, nearest]) = (["x", "y"].map(Index), ["Trip", "Nearest"].map(Relation));
    let program = ProgramBuilder::new([nearest.at(x).is(trip.at((x, y)))]);
    let program = program.declare(Declaration::Semiring(Semiring::MinPlus));
    let nearest: Array1<f32> = Eager::new(engine).with("Trip", &cheapest).run(&program)?.array("Nearest")?;
    println!("to the nearest town: {nearest}");
    Ok(())
}
