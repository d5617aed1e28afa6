//! Tells from a kernel's text that no two items store to one element. A narrow store then needs no check for a race,
//! which takes a third of its speed on an H200.

use crate::wgsl::tokens;

const COORDINATES: [&str; 3] = ["x", "y", "z"];

/// Whether each call of `store` in `body` starts with all `dimensions` of the item's `id`, in one order.
pub(super) fn stores_to_own_element(body: &str, store: &str, dimensions: usize) -> bool {
    let words = Vec::from_iter(tokens(body).iter().map(|token| token.text));
    let declares = |n: usize| ["let", "var", "const", ">"].contains(&words[n]);
    // What follows `name` wherever it may be declared. A comparison with `>` counts too, which is only cautious.
    let declarations = |name: &str| {
        let is_it =
            |&n: &usize| words[n] == name && declares(n - 1) && words.get(n + 1) != Some(&".");
        Vec::from_iter((1..words.len()).filter(is_it).map(|n| &words[n - 1..]))
    };
    // The axis of the coordinate that `words` start with, and what follows its comma.
    let coordinate = |at: usize| {
        let (member, end) = match words[at..] {
            ["id", ".", member, ",", ..] => (member, at + 4),
            [name, ",", ..] => match declarations(name)[..] {
                [&["let", _, "=", "id", ".", member, ";", ..]] => (member, at + 2),
                _ => return None,
            },
            _ => return None,
        };
        Some((COORDINATES[..dimensions].iter().position(|&own| own == member)?, end))
    };
    let order = |call: usize| {
        let (mut axes, mut at) = (Vec::new(), (call + 2).min(words.len()));
        while axes.len() < dimensions {
            let (axis, end) = coordinate(at).filter(|(axis, _)| !axes.contains(axis))?;
            axes.push(axis);
            at = end;
        }
        Some(axes)
    };
    let orders = Vec::from_iter((0..words.len()).filter(|&n| words[n] == store).map(order));
    declarations("id").is_empty() && orders.iter().all(|own| own.is_some() && *own == orders[0])
}

#[test]
fn only_all_coordinates_in_one_order_are_an_items_own() {
    for (body, dimensions, is_own) in [
        ("y_store(id.x, 1u); if id.x > id.y { y_store(id.x, 2u); }", 1, true),
        ("let i = id.x; y_store(i, x_load(i + 1u));", 1, true),
        ("y_store(id.y, id.x, 1u);", 2, true),
        ("y_store(id.x, 1u);", 2, false),
        ("y_store(id.y, 1u);", 1, false),
        ("y_store(id.x, id.x, 1u);", 2, false),
        ("y_store(id.y, id.x, 1u); y_store(id.x, id.y, 2u);", 2, false),
        ("y_store(id.x / 2u, 1u);", 1, false),
        ("y_store(id.x, 1u); y_store(0u, 2u);", 1, false),
        ("var i = id.x; i /= 2u; y_store(i, 1u);", 1, false),
        ("let i = id.x; { let i = 0u; y_store(i, 1u); }", 1, false),
        ("{ var<function> id = vec3(0u); y_store(id.x, 1u); }", 1, false),
        ("y_store", 1, false),
    ] {
        assert_eq!(stores_to_own_element(body, "y_store", dimensions), is_own, "{body}");
    }
}
