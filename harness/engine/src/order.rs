//! Puts the nodes of a graph in an order in which each comes after those that it waits for.

/// The nodes `0..count`, each after those that `earlier` gives for it. A cycle is cut anywhere.
pub(crate) fn dependencies_first(
    count: usize,
    earlier: impl Fn(usize) -> Vec<usize>,
) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; count]);
    for start in 0..count {
        let mut path = Vec::from_iter((!seen[start]).then(|| (start, earlier(start).into_iter())));
        while let Some((node, rest)) = path.last_mut() {
            seen[*node] = true;
            match rest.find(|&next| !seen[next]) {
                Some(next) => path.push((next, earlier(next).into_iter())),
                None => order.extend(path.pop().map(|(node, _)| node)),
            }
        }
    }
    order
}
