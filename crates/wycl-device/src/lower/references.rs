//! Keeps a reference into a writer from giving an old value after a barrier.
//!
//! By itself such a reference stays a place. In an `Option`, a tuple or a `mut` variable, or as what a branch or a
//! function gives, it is a copy. A barrier is refused wherever one of those may still be in scope.

use wycl_runtime::internal::ValueKind;

use super::{Flow, Lowering, Operand};
use crate::entries::Entry;
use crate::tree::Expr;

/// The built-in methods whose result may have a reference in it.
const KEEPERS: &str = "get first last find min max clamp fold map map_or and_then filter or take \
    unwrap unwrap_or unwrap_or_else then then_some into_iter iter zip";

/// What is known of the copies so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Copies {
    pub(super) is_in_scope: bool,
    /// One has been assigned, and so may be in any scope.
    pub(super) has_escaped: bool,
}

impl Lowering {
    /// Lowers `expr` by `lower`, and forgets the copies that end with it.
    pub(super) fn scoping_copies(
        &mut self,
        expr: &'static Expr,
        lower: fn(&mut Self, &'static Expr) -> Flow,
    ) -> Flow {
        if self.is_in_formula() {
            return lower(self, expr);
        }
        let before = self.kernel.copies.is_in_scope;
        let outcome = lower(self, expr);
        let is_unit = matches!(&outcome, Ok(given) if given.ty().is_some_and(|ty| ty.kind == ValueKind::Unit));
        self.kernel.copies.has_escaped |= match *expr {
            Expr::Return(value) | Expr::Break(_, value) => self.may_hold_copy(value),
            Expr::Library(_, "swap", ..) => self.may_hold_copy(expr),
            _ => false,
        };
        let binds = matches!(expr, Expr::Let(..) | Expr::LetElse(..));
        if !binds && (is_unit || !self.may_hold_reference(expr)) {
            self.kernel.copies.is_in_scope = before;
        }
        outcome
    }

    /// Whether the value that `expr` has just given may hold a copy.
    pub(super) fn may_hold_copy(&self, expr: &Expr) -> bool {
        self.kernel.copies.is_in_scope && !self.is_in_formula() && self.may_hold_reference(expr)
    }

    fn may_hold_reference(&self, expr: &Expr) -> bool {
        match *expr {
            Expr::Unit
            | Expr::Bool(_)
            | Expr::Literal(..)
            | Expr::Constant(_)
            | Expr::Deref(_)
            | Expr::Cast(..)
            | Expr::Convert(..)
            | Expr::Unary(..)
            | Expr::Binary(..)
            | Expr::And(..)
            | Expr::Or(..) => false,
            Expr::Block([.., last]) => self.may_hold_reference(last),
            Expr::If(_, then, otherwise) => {
                self.may_hold_reference(then) || self.may_hold_reference(otherwise)
            }
            Expr::Match(_, arms) => arms.iter().any(|arm| self.may_hold_reference(&arm.body)),
            Expr::Call(link, name, ..) => match self.entry(link) {
                Entry::Function(define) => {
                    let callee = define();
                    !matches!(callee.entries[callee.tree.result], Entry::Type(result)
                        if result().is_element || result().kind == ValueKind::Usize)
                }
                _ => KEEPERS.split(' ').any(|keeper| keeper == name),
            },
            _ => true,
        }
    }

    /// Notes that `operand` is being read, for a use that may keep it as a reference.
    pub(super) fn note_copy(&mut self, operand: &Operand) {
        self.kernel.copies.is_in_scope |=
            matches!(operand, Operand::Stored(place) if place.is_shared);
    }

    /// Notes a barrier at the present line.
    pub(super) fn note_barrier(&mut self) {
        if self.kernel.copies.is_in_scope || self.kernel.copies.has_escaped {
            self.kernel.stale_at.get_or_insert(self.at);
        }
    }

    pub(super) fn refuse_stale_copies(&mut self) -> Flow<()> {
        let Some(at) = self.kernel.stale_at else { return Ok(()) };
        self.at = at;
        self.refuse(
            "a reference into a writer may last across a barrier, in an `Option`, a tuple, a `mut` variable or \
             the result of a branch or a function; keep its value, by `*` or `copied()`, or its index",
        )
    }
}
