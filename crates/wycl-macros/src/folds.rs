//! Translates the group algorithms that take an operator, which is no value on the device.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Result};

use crate::translator::{Node, Translator, is_capitalised, pointing};

/// Whether a method has the name of such an algorithm.
pub(crate) fn is_fold(name: &Ident) -> bool {
    ["reduce", "inclusive_scan", "exclusive_scan"]
        .contains(&name.to_string().trim_start_matches("joint_"))
}

/// Whether the host can make it with no variable, as `Sum`, `(Min, Max)` and `Variance.ddof(1)`.
fn is_named(operator: &Expr) -> bool {
    match operator {
        Expr::Path(own) => own.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)),
        Expr::Tuple(own) => !own.elems.is_empty() && own.elems.iter().all(is_named),
        Expr::MethodCall(own) => is_named(&own.receiver),
        Expr::Group(own) => is_named(&own.expr),
        _ => false,
    }
}

impl Translator<'_> {
    /// The call `expr`, whose `receiver` has been translated. Its first argument has the values, and its last is the operator.
    pub(crate) fn group_fold(
        &mut self,
        receiver: &Node,
        owner: &Ident,
        expr: &mut Expr,
    ) -> Result<Node> {
        let Expr::MethodCall(call) = expr else { unreachable!("it is a method call") };
        let (name, mut all) = (call.method.clone(), Vec::from_iter(&mut call.args));
        let [first, others @ .., operator] = &mut all[..] else {
            unreachable!("it has two arguments")
        };
        let mut trees = vec![self.value(first)?];
        for other in others {
            trees.push(self.value(other)?);
        }
        let last = if is_named(operator) {
            let is_joint = name.to_string().starts_with("joint_");
            let values =
                if is_joint { self.tie("joint", first) } else { self.slot_of(&trees[0], first) };
            let (original, own) = ((**operator).clone(), self.tie("typed", operator));
            let entry = self.entry(quote_spanned! {original.span()=>
                __wycl::LastArgument(#owner).entry(#values, #own, || ::std::boxed::Box::new(#original))
            });
            quote!(E::Operator(#entry))
        } else {
            let hidden =
                if matches!(operator, Expr::Closure(_)) { self.scope.len() } else { self.hidden };
            let outer = std::mem::replace(&mut self.hidden, hidden);
            let node = self.value(operator)?;
            self.hidden = outer;
            node.tree
        };
        let (owner, arguments) = (pointing(owner, name.span()), quote!(&[#(#trees,)* #last]));
        Ok(self.of_owner(quote!(Some(&#receiver)), &owner, &name, &arguments, expr))
    }
}
