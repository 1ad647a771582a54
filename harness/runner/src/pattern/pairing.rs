//! Pairs patterns with the items of an array whose order does not count.

/// For each item, the index of its pattern, with as many pairs as there can be.
///
/// Taking the first fit is not enough: a wide pattern may take the only item that a narrow one fits.
pub(super) fn pair_up(
    patterns: usize,
    items: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut partners: Vec<Option<usize>> = vec![None; items];
    for new in 0..patterns {
        if let Some(free) = (0..items).find(|&item| partners[item].is_none() && fits(new, item)) {
            partners[free] = Some(new);
            continue;
        }
        // A breadth-first search for a chain of patterns that can each give way to the one before.
        let mut reached_from: Vec<Option<(usize, Option<usize>)>> = vec![None; items];
        let mut queue = std::collections::VecDeque::from([(new, None)]);
        let mut end = None;
        while let Some((pattern, held)) = queue.pop_front().filter(|_| end.is_none()) {
            for item in 0..items {
                if reached_from[item].is_none() && fits(pattern, item) {
                    reached_from[item] = Some((pattern, held));
                    match partners[item] {
                        Some(holder) => queue.push_back((holder, Some(item))),
                        None => end = Some(item),
                    }
                }
            }
        }
        while let Some((item, (pattern, held))) =
            end.and_then(|item| Some((item, reached_from[item]?)))
        {
            partners[item] = Some(pattern);
            end = held;
        }
    }
    partners
}
