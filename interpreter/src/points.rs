//! Enumerates the values of a set of indices.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

/// A coordinate for each axis of a tensor, or a value for each index of an op.
pub type Position = Vec<usize>;

/// Visits every position of a shape in row-major order.
pub fn for_each_position(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    vary(shape, &(0..shape.len()).collect_vec(), &mut vec![0; shape.len()], &mut visit);
}

/// Visits `point` with every value of the `free` indices, the last of them changing fastest.
fn vary(sizes: &[usize], free: &[usize], point: &mut [usize], visit: &mut impl FnMut(&[usize])) {
    if free.iter().any(|&index| sizes[index] == 0) {
        return;
    }
    loop {
        visit(point);
        let carries = |&index: &usize| {
            point[index] = (point[index] + 1) % sizes[index];
            point[index] == 0
        };
        if free.iter().rev().all(carries) {
            return;
        }
    }
}

/// The values that some indices may take together.
pub struct Restriction<'a> {
    pub indices: &'a [usize],
    pub rows: Rc<[Position]>,
}

/// Visits each value of the indices that every restriction allows, by a nested-loop join.
pub fn for_each_point(sizes: &[usize], restrictions: &[Restriction], mut visit: impl FnMut(&[usize])) {
    let (mut pending, mut loops) = (restrictions.iter().collect_vec(), Vec::new());
    let mut bound = vec![false; sizes.len()];
    let cost = |own: &Restriction, bound: &[bool]| (!own.indices.iter().any(|&index| bound[index]), own.rows.len());
    while let Some(next) = pending.iter().position_min_by_key(|own| cost(own, &bound)) {
        let restriction = pending.remove(next);
        loops.push(Loop::new(restriction, &bound));
        restriction.indices.iter().for_each(|&index| bound[index] = true);
    }
    let free = (0..sizes.len()).filter(|&index| !bound[index]).collect_vec();
    nest(&loops, &mut vec![0; sizes.len()], &mut |point| vary(sizes, &free, point, &mut visit));
}

/// A loop over the rows of a restriction that agree with the loops around it.
struct Loop<'a> {
    indices: &'a [usize],
    /// The indices that the loops around it have bound, and the rows for each of their values.
    shared: Vec<usize>,
    rows: HashMap<Position, Vec<&'a Position>>,
}

impl<'a> Loop<'a> {
    fn new(Restriction { indices, rows }: &'a Restriction, bound: &[bool]) -> Self {
        let axes = indices.iter().positions(|&index| bound[index]).collect_vec();
        let rows = rows.iter().into_group_map_by(|row| axes.iter().map(|&axis| row[axis]).collect_vec());
        Self { indices, shared: axes.iter().map(|&axis| indices[axis]).collect(), rows }
    }
}

fn nest(loops: &[Loop], point: &mut [usize], visit: &mut impl FnMut(&mut [usize])) {
    let Some((Loop { indices, shared, rows }, inner)) = loops.split_first() else { return visit(point) };
    for row in rows.get(&shared.iter().map(|&index| point[index]).collect_vec()).into_iter().flatten() {
        indices.iter().zip(*row).for_each(|(&index, &value)| point[index] = value);
        // An index that is repeated has kept only its last value.
        if indices.iter().zip(*row).all(|(&index, &value)| point[index] == value) {
            nest(inner, point, visit);
        }
    }
}
