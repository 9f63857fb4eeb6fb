//! Puts rows in the order in which a device gathers and scatters them best.

use std::cmp::Ordering;
use std::thread;

use itertools::Itertools;

/// What `tl.tuples` drops: -1 as an `i32`.
const PADDING: u32 = u32::MAX;

/// Fewer items are sorted sooner than a thread starts.
const FEWEST_TO_SHARE: usize = 1 << 16;

/// Sorts rows of `rank` keys, and with them their values of `width` bytes. Equal rows keep their order.
pub(super) fn sort(keys: &mut Vec<u32>, rank: usize, values: Option<(&mut Vec<u8>, usize)>) {
    if rank == 0 || keys.chunks_exact(rank).is_sorted() {
        return;
    }
    // An edge list, the usual large input, is sorted in place.
    if rank == 2 && values.is_none() {
        return sort_in_parallel(keys.as_chunks_mut::<2>().0, &|a, b| start(a).cmp(&start(b)));
    }
    let row = |at: u32| &keys[at as usize * rank..][..rank];
    let mut order = keys.chunks_exact(rank).map(start).zip(0..).collect_vec();
    // Most comparisons end at the start, which is at hand.
    sort_in_parallel(&mut order, &|&(a, at), &(b, other)| {
        a.cmp(&b).then_with(|| (row(at), at).cmp(&(row(other), other)))
    });
    *keys = reordered(keys, rank, &order);
    if let Some((values, width)) = values {
        *values = reordered(values, width, &order);
    }
}

fn sort_in_parallel<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    let threads =
        if items.len() < FEWEST_TO_SHARE { 1 } else { thread::available_parallelism().map_or(1, usize::from) };
    sort_on(threads, items, compare);
}

fn sort_on<T: Send>(threads: usize, items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    if threads < 2 || items.len() < FEWEST_TO_SHARE {
        return items.sort_unstable_by(compare);
    }
    let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, compare);
    thread::scope(|scope| {
        scope.spawn(|| sort_on(threads / 2, low, compare));
        sort_on(threads.div_ceil(2), high, compare);
    });
}

/// Drops the repeats among sorted rows, and pads the list to its old length.
pub(super) fn drop_repeats(keys: &mut [u32], rank: usize) {
    let mut kept = rank.min(keys.len());
    for at in (kept..keys.len()).step_by(rank.max(1)) {
        // Rows are too short to repay a call of `memcmp` or `memmove`.
        if (0..rank).any(|column| keys[at + column] != keys[kept - rank + column]) {
            (0..rank).for_each(|column| keys[kept + column] = keys[at + column]);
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
    fn threads_share_a_long_list() {
        let length = 2 * FEWEST_TO_SHARE + 3;
        let mut items = (0..length).map(|item| item * 7919 % length).collect_vec();
        sort_on(3, &mut items, &usize::cmp);
        assert!(items.into_iter().eq(0..length));
    }

    #[test]
    fn repeats_become_padding_at_the_end() {
        let mut keys = vec![2, 0, 0, 7, 2, 0, 0, 3, 0, 7];
        sort(&mut keys, 2, None);
        drop_repeats(&mut keys, 2);
        assert_eq!(keys, [0, 3, 0, 7, 2, 0, PADDING, PADDING, PADDING, PADDING]);
    }
}
