//! Gradients, judged by finite differences in `f64` and by a search for paths.

mod models;
mod paths;

use std::sync::LazyLock;

use itertools::{Itertools, izip};
use tl::{CompileOptions, Engine, Target};
use tl_dialect::{Element, Literal, Scalar, TensorType};
use tl_frontend::{Data, Options, Program, Source};

use crate::dice::{Dice, Verdict};

static PJRT: LazyLock<Engine> = LazyLock::new(|| Engine::pjrt(None).expect("`make setup` installs the plugin"));

const STEP: f64 = 1e-6;
const TOLERANCE: f64 = 1e-6;

pub fn floats(tensor: &Literal) -> impl Iterator<Item = f64> {
    tensor.cells().map(|cell| if let Scalar::Float(number) = cell { number } else { panic!("{cell:?} is no float") })
}

/// A number in [0, 1).
pub fn fraction(dice: &mut Dice) -> f64 {
    (dice.word() >> 11) as f64 / (1_u64 << 53) as f64
}

/// Runs a check in the interpreter with and without a plan, and perhaps on PJRT under each plan.
pub fn on_engines(on_pjrt: bool, check: impl Fn(&Engine, &CompileOptions) -> Verdict) -> Verdict {
    let interpreter = Engine::interpreter();
    let plans = [(false, None), (true, Some(Target::Cpu)), (true, Some(Target::Gpu))];
    let interpreted = plans[..2].iter().map(|plan| ("the interpreter", &interpreter, plan));
    let compiled = plans.iter().filter(|_| on_pjrt).map(|plan| ("PJRT", &*PJRT, plan));
    interpreted.chain(compiled).try_for_each(|(name, engine, &(optimize, target))| {
        let mut options = CompileOptions::default();
        (options.optimize, options.target) = (optimize, target);
        check(engine, &options).map_err(|fault| format!("on {name}, optimize {optimize}, target {target:?}: {fault}"))
    })
}

/// The slope of an objective in a random direction.
pub struct Line {
    /// For each variable, the step of each cell.
    direction: Vec<Vec<f64>>,
    slope: f64,
    error: f64,
}

impl Line {
    /// `objective` gives the terms of a sum. There is no line if the slopes on the two sides differ, as at a kink.
    pub fn through(
        inputs: &[Literal],
        is_variable: impl Fn(&Literal) -> bool,
        dice: &mut Dice,
        objective: impl Fn(Vec<Literal>) -> Option<Vec<f64>>,
    ) -> Option<Self> {
        let steps =
            |input| floats(input).map(|cell| if cell.is_finite() { fraction(dice) - 0.4 } else { 0.0 }).collect_vec();
        let direction = inputs.iter().filter(|input| is_variable(input)).map(steps).collect_vec();
        let at = |distance: f64| {
            let mut steps = direction.iter();
            let moved = |input: &Literal| match is_variable(input) {
                true => Literal::new(
                    input.ty().clone(),
                    izip!(floats(input), steps.next().unwrap()).map(|(cell, step)| cell + distance * step),
                ),
                false => input.clone(),
            };
            objective(inputs.iter().map(moved).collect())
        };
        let [below, here, above] = [at(-STEP)?, at(0.0)?, at(STEP)?];
        let slope = |from: &[f64], to: &[f64]| izip!(from, to).map(|(from, to)| (to - from) / STEP).sum::<f64>();
        let (left, right) = (slope(&below, &here), slope(&here, &above));
        let rounding = here.iter().map(|term| term.abs()).sum::<f64>() * 16.0 * f64::EPSILON / STEP;
        let (bend, size) = ((right - left).abs(), left.abs().max(1.0));
        (bend < 1e-4 * size).then(|| Self {
            direction,
            slope: (left + right) / 2.0,
            error: TOLERANCE * size + rounding + bend,
        })
    }

    pub fn is_sloped(&self) -> bool {
        self.slope.abs() > 100.0 * self.error
    }

    pub fn compare(&self, gradients: &[Literal]) -> Verdict {
        let pairs =
            gradients.iter().zip_eq(&self.direction).flat_map(|(gradient, steps)| floats(gradient).zip_eq(steps));
        let slope: f64 = pairs.filter(|&(_, &step)| step != 0.0).map(|(cell, step)| cell * step).sum();
        let is_close = (slope - self.slope).abs() <= self.error;
        if is_close {
            Ok(())
        } else {
            Err(format!("the gradient gives the slope {slope}, and differences {}", self.slope))
        }
    }
}

/// An input of a text program: an array, or coordinates and perhaps their values.
struct Input {
    name: &'static str,
    data: Data,
    arguments: Vec<Literal>,
}

impl Input {
    fn array(name: &'static str, shape: &[usize], cells: Vec<f64>) -> Self {
        let (data, ty) =
            (Data::Array { shape: shape.into(), element: Element::F64 }, TensorType::new(shape, Element::F64));
        Self { name, data, arguments: vec![Literal::new(ty, cells)] }
    }

    fn edges(name: &'static str, nodes: usize, pairs: &[[usize; 2]], weights: Option<Vec<f64>>) -> Self {
        let rows = pairs.len();
        let coordinates =
            Literal::new(TensorType::new([rows, 2], Element::I32), pairs.as_flattened().iter().map(|&end| end as i64));
        let data = Data::Sparse { shape: vec![nodes; 2], rows, valued: weights.is_some() };
        let weights = weights.map(|weights| Literal::new(TensorType::new([rows], Element::F64), weights));
        Self { name, data, arguments: [coordinates].into_iter().chain(weights).collect() }
    }
}

/// A text program that gives `Loss` and then its gradient by each input of numbers that it reads, with its arguments.
fn differentiated<'c>(
    context: &'c melior::Context,
    text: &str,
    inputs: &[Input],
) -> (melior::ir::Module<'c>, Vec<Literal>) {
    let source = || Source::new("case.tl", format!("@type f64.\n{text}\n@output Loss."));
    let bind = |options: &Options| {
        let program = Program::parse(source(), options).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let read = inputs.iter().filter(|input| program.inputs().iter().any(|own| own.name == input.name));
        program
            .bind(read.map(|input| (input.name.into(), input.data.clone())).collect())
            .unwrap_or_else(|error| panic!("{error}\n{text}"))
    };
    let plain = bind(&Options::default());
    let wrt = plain
        .arguments()
        .iter()
        .filter(|own| own.element.is_float() && is_valued(own.layout))
        .map(|own| own.name.clone());
    let mut options = Options::default();
    (options.grad, options.wrt) = (Some("Loss".into()), wrt.collect());
    let bound = bind(&options);
    let arguments = bound.arguments().iter().map(|own| inputs.iter().find(|input| input.name == own.name).unwrap());
    (bound.emit(context), arguments.flat_map(|input| input.arguments.clone()).collect())
}

fn is_valued(layout: tl_frontend::Layout) -> bool {
    !matches!(layout, tl_frontend::Layout::Tuples { valued: false, .. })
}

/// The loss, and then the gradients without their coordinates.
fn numbers(answer: tl::Result<Vec<Literal>>) -> Result<Vec<Literal>, String> {
    Ok(answer.map_err(|error| error.to_string())?.into_iter().filter(|result| result.ty().element.is_float()).collect())
}
