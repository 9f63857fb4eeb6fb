//! The ops that make tensors, or rearrange them without looking at their cells.

use tl_dialect::{Scalar, TensorType, WORD_BITS};

use crate::number::integer;
use crate::tensor::Tensor;

pub fn iota(axis: usize, ty: TensorType) -> Tensor {
    Tensor::tabulate(ty, |position| Scalar::Int(position[axis] as i128))
}

pub fn random(seed: &Tensor, ty: TensorType) -> Tensor {
    const INCREMENT: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    let (start, bits) = (mix(integer(seed.at([])) as u64), ty.element.precision().expect("the result is of floats"));
    let words = (1..=ty.cells() as u64).map(|count| mix(start.wrapping_add(count.wrapping_mul(INCREMENT))));
    Tensor::new(ty, words.map(|word| Scalar::Float((word >> (u64::BITS - bits)) as f64 / (1_u64 << bits) as f64)))
}

pub fn concat(inputs: &[&Tensor], axis: usize, ty: TensorType) -> Tensor {
    Tensor::tabulate(ty, |position| {
        let (mut position, mut which) = (position.to_vec(), 0);
        while position[axis] >= inputs[which].ty().shape[axis] {
            position[axis] -= inputs[which].ty().shape[axis];
            which += 1;
        }
        inputs[which].at(position)
    })
}

pub fn pack(relation: &Tensor, ty: TensorType) -> Tensor {
    let rows = relation.cells().chunks(relation.ty().shape[ty.rank() - 1].max(1));
    let word = |bits: &[Scalar]| Scalar::Int(bits.iter().rev().fold(0, |word, &bit| word << 1 | integer(bit)));
    Tensor::new(ty, rows.flat_map(|row| row.chunks(WORD_BITS)).map(word))
}

pub fn unpack(words: &Tensor, ty: TensorType) -> Tensor {
    Tensor::tabulate(ty, |position| {
        let (row, column) = (&position[..position.len() - 1], position[position.len() - 1]);
        let word = words.at(row.iter().copied().chain([column / WORD_BITS]));
        Scalar::Int(integer(word) >> (column % WORD_BITS) & 1)
    })
}
