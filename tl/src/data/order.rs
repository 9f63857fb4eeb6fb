//! Puts rows in the order in which a device gathers and scatters them best.

use itertools::Itertools;

/// What `tl.tuples` drops: -1 as an `i32`.
const PADDING: u32 = u32::MAX;

/// Sorts rows of `rank` keys, and with them their values of `width` bytes. Equal rows keep their order.
pub(super) fn sort(keys: &mut Vec<u32>, rank: usize, values: Option<(&mut Vec<u8>, usize)>) {
    if rank == 0 || keys.chunks_exact(rank).is_sorted() {
        return;
    }
    // An edge list, the usual large input, is sorted in place.
    if rank == 2 && values.is_none() {
        return keys.as_chunks_mut::<2>().0.sort_unstable_by_key(|row| start(row));
    }
    let row = |at: u32| &keys[at as usize * rank..][..rank];
    let mut order = keys.chunks_exact(rank).map(start).zip(0..).collect_vec();
    // Most comparisons end at the start, which is at hand.
    order.sort_unstable_by(|&(a, at), &(b, other)| a.cmp(&b).then_with(|| (row(at), at).cmp(&(row(other), other))));
    *keys = reordered(keys, rank, &order);
    if let Some((values, width)) = values {
        *values = reordered(values, width, &order);
    }
}

/// Drops the repeats among sorted rows, and pads the list to its old length.
pub(super) fn drop_repeats(keys: &mut [u32], rank: usize) {
    let mut kept = rank.min(keys.len());
    for at in (kept..keys.len()).step_by(rank.max(1)) {
        if keys[at..at + rank] != keys[kept - rank..kept] {
            keys.copy_within(at..at + rank, kept);
            kept += rank;
        }
    }
    keys[kept..].fill(PADDING);
}

/// The first two keys, as one number.
fn start(row: &[u32]) -> u64 {
    u64::from(row[0]) << 32 | u64::from(row.get(1).copied().unwrap_or(0))
}

fn reordered<T: Copy>(items: &[T], width: usize, order: &[(u64, u32)]) -> Vec<T> {
    let mut moved = Vec::with_capacity(items.len());
    order.iter().for_each(|&(_, at)| moved.extend_from_slice(&items[at as usize * width..][..width]));
    moved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_follow_their_rows() {
        let (mut keys, mut values) = (vec![1, 1, 2, 1, 1, 0, 0, 9, 9, 1, 1, 0], b"aabbccdd".to_vec());
        sort(&mut keys, 3, Some((&mut values, 2)));
        assert_eq!((keys, values), (vec![0, 9, 9, 1, 1, 0, 1, 1, 0, 1, 1, 2], b"ccbbddaa".to_vec()));
    }

    #[test]
    fn repeats_become_padding_at_the_end() {
        let mut keys = vec![2, 0, 0, 7, 2, 0, 0, 3, 0, 7];
        sort(&mut keys, 2, None);
        drop_repeats(&mut keys, 2);
        assert_eq!(keys, [0, 3, 0, 7, 2, 0, PADDING, PADDING, PADDING, PADDING]);
    }
}
