//! Measures how deeply a shader's branches nest for a compiler that inlines all calls, and has no jumps.

use super::wgpu::naga::{self, Block, Statement};

/// It is 0 for an invalid shader, which has a better error coming.
pub(super) fn nesting(source: &str) -> u64 {
    let Ok(module) = naga::front::wgsl::parse_str(source) else { return 0 };
    // A function comes after those that it calls.
    let mut functions = Vec::new();
    for (_, function) in module.functions.iter() {
        functions.push(Nest::of(&function.body, &functions).depth);
    }
    let entry_points = module.entry_points.iter();
    entry_points.map(|entry| Nest::of(&entry.function.body, &functions).depth).max().unwrap_or(0)
}

#[derive(Clone, Copy, Default)]
struct Nest {
    depth: u64,
    /// Whether it may leave its function. What follows then goes into a branch.
    returns: bool,
}

impl Nest {
    fn of(block: &Block, functions: &[u64]) -> Self {
        let branches = |blocks: &mut dyn Iterator<Item = &Block>| {
            blocks.map(|block| Self::of(block, functions)).fold(Self::default(), |all, own| Self {
                depth: all.depth.max(own.depth + 1),
                returns: all.returns || own.returns,
            })
        };
        let (mut all, mut returns_before) = (Self::default(), 0);
        for statement in block {
            let own = match statement {
                Statement::Block(inner) => Self::of(inner, functions),
                Statement::If { accept, reject, .. } => branches(&mut [accept, reject].into_iter()),
                Statement::Loop { body, continuing, .. } => {
                    branches(&mut [body, continuing].into_iter())
                }
                Statement::Switch { cases, .. } => {
                    // Its cases become branches that follow each other.
                    let own = cases.iter().map(|case| branches(&mut [&case.body].into_iter()));
                    own.fold(Self::default(), |all, own| Self {
                        depth: all.depth.max(own.depth + 1),
                        returns: all.returns || own.returns,
                    })
                }
                Statement::Call { function, .. } => {
                    Self { depth: functions[function.index()], returns: false }
                }
                other => Self { depth: 0, returns: matches!(other, Statement::Return { .. }) },
            };
            all = Self {
                depth: all.depth.max(returns_before + own.depth),
                returns: all.returns || own.returns,
            };
            returns_before += u64::from(own.returns);
        }
        all
    }
}
