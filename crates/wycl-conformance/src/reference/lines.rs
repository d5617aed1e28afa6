//! Which elements of an array belong to which result.

use wycl::Order;
use wycl_runtime::internal::Layout;

/// Each output's elements in index order, given the element at any coordinates.
pub(crate) fn group_along<T: Copy>(
    shape: &[u64],
    axes: &[i32],
    element: impl Fn(&[u64]) -> T,
) -> Vec<Vec<T>> {
    let is_kept = |axis: &usize| !axes.contains(&(*axis as i32));
    let outputs: u64 = (0..shape.len()).filter(is_kept).map(|axis| shape[axis]).product();
    let mut groups = vec![Vec::new(); outputs as usize];
    let mut at = vec![0; shape.len()];
    for _ in 0..shape.iter().product() {
        let output = (0..shape.len())
            .filter(is_kept)
            .fold(0, |output, axis| output * shape[axis] + at[axis]);
        groups[output as usize].push(element(&at));
        for axis in (0..shape.len()).rev() {
            at[axis] = (at[axis] + 1) % shape[axis];
            if at[axis] > 0 {
                break;
            }
        }
    }
    groups
}

/// Each line's row-major indices.
pub(crate) fn lines_of(shape: &[u64], axis: Option<i32>) -> Vec<Vec<usize>> {
    let axes = axis.map_or((0..shape.len() as i32).collect(), |axis| vec![axis]);
    let dense = Layout::dense(shape, Order::RowMajor, 1).strides;
    group_along(shape, &axes, |at| {
        at.iter().zip(&dense).map(|(&at, &stride)| at as usize * stride as usize).sum()
    })
}
