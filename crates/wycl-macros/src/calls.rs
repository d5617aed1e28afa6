//! Translates calls, and has rustc find what each one means.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprPath, Ident, PathArguments, Result};

use crate::folds::is_fold;
use crate::translator::{
    Mode, Node, Translator, demand_same, is_capitalised, line, name_number, pointing, refuse,
};

const PRIMITIVES: [&str; 17] = [
    "bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i128", "usize", "isize",
    "f16", "bf16", "f32", "f64",
];
const ON_THE_HEAP: [&str; 9] =
    ["Vec", "String", "Box", "Rc", "Arc", "VecDeque", "HashMap", "HashSet", "BTreeMap"];
/// The free functions of the standard library and of glam that the lowering has.
const LIBRARY_FUNCTIONS: [&str; 13] = [
    "swap", "from_fn", "vec2", "vec3", "vec3a", "vec4", "ivec2", "ivec3", "ivec4", "uvec2",
    "uvec3", "uvec4", "quat",
];
/// Their results may have a closure's type in them, which cannot leave the function.
const ADAPTORS: [&str; 11] = [
    "map",
    "filter",
    "take_while",
    "rev",
    "step_by",
    "enumerate",
    "zip",
    "take",
    "skip",
    "copied",
    "cloned",
];
/// They leave an iterator partly used, and the device keeps no such state.
const ADVANCING: [&str; 4] = ["any", "all", "position", "find"];

pub(crate) const NO_HEAP: &str = "a GPU cannot allocate; use an array such as `[0.0; 8]`";

fn is_among(name: &Ident, names: &[&str]) -> bool {
    names.iter().any(|known| name == known)
}

impl Translator<'_> {
    pub(crate) fn method_call(&mut self, expr: &mut Expr) -> Result<Node> {
        let Expr::MethodCall(call) = expr else { unreachable!("it is a method call") };
        let name = call.method.clone();
        if name == "into" && call.args.is_empty() {
            let value = self.value(&mut call.receiver)?;
            let from = self.slot_of(&value, &mut call.receiver);
            return Ok(self.conversion(&value, &from, &name, expr));
        }
        let is_chained = matches!(*call.receiver, Expr::MethodCall(_))
            || matches!(&*call.receiver, Expr::Paren(own) if matches!(*own.expr, Expr::Range(_)));
        let (receiver, owner) = self.receiver(&mut call.receiver, Some(&name))?;
        if is_among(&name, &ADVANCING) && !call.args.is_empty() && !is_chained {
            let owner = pointing(&owner, name.span());
            self.link(quote_spanned!(name.span()=> __wycl::type_of(#owner)));
        }
        let takes_function = !is_fold(&name) || call.args.len() > 1;
        if let Some(last) = call.args.last_mut().filter(|_| takes_function) {
            self.function_as_closure(&name, last);
        }
        if is_fold(&name) && call.args.len() > 1 && self.mode != Mode::Formula {
            return self.group_fold(&receiver, &owner, expr);
        }
        let (owner, given) = (pointing(&owner, name.span()), quote!(Some(&#receiver)));
        if name == "expect"
            && let Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) =
                call.args.first()
        {
            let (text, at) = (text.value(), line(name.span()));
            let tree = quote!(E::Expect(&#receiver, #text, #at));
            return Ok(Node { tree, ..self.of_owner(given, &owner, &name, &quote!(), expr) });
        }
        let arguments = if name == "unwrap_or_default" && call.args.is_empty() {
            let default = self.default_of(expr, name.span());
            quote!(&[#default])
        } else {
            self.values(&mut call.args)?
        };
        Ok(self.of_owner(given, &owner, &name, &arguments, expr))
    }

    /// The default of the type of `expr`.
    fn default_of(&mut self, expr: &mut Expr, span: Span) -> TokenStream {
        let slot = self.tie("typed", expr);
        let entry = self.entry(quote_spanned!(span=> __wycl::default_of(#slot)));
        quote!(E::Constant(#entry))
    }

    /// Rewrites a function that is the `last` argument of `method`, as in `map(f32::abs)`, to a closure that calls it.
    fn function_as_closure(&self, method: &Ident, last: &mut Expr) {
        let Expr::Path(function) = last else { return };
        let name = &function.path.segments.last().expect("a path has a segment").ident;
        let may_be_value = function.path.get_ident().is_some_and(|name| {
            self.local(name).is_some()
                || !(is_among(method, &["map", "fold", "and_then"]) || is_fold(method))
        });
        if !may_be_value && !is_capitalised(name) && name != "self" {
            let count = if method == "fold" || is_fold(method) {
                2
            } else {
                usize::from(!is_among(method, &["then", "unwrap_or_else"]))
            };
            let given = Vec::from_iter(
                (0..count).map(|n| quote::format_ident!("__wycl_given_{n}", span = name.span())),
            );
            *last = syn::parse_quote_spanned!(name.span()=> |#(#given),*| #function(#(#given),*));
        }
    }

    /// The call `expr` of the function `name` of the type in the slot `owner`.
    pub(crate) fn of_owner(
        &mut self,
        receiver: TokenStream,
        owner: &impl quote::ToTokens,
        name: &Ident,
        arguments: &TokenStream,
        expr: &mut Expr,
    ) -> Node {
        let is_adaptor = is_among(name, &ADAPTORS);
        let (slot, span) =
            (self.tie(if is_adaptor { "received" } else { "typed" }, expr), name.span());
        let (number, result) = (name_number(name), pointing(&slot, span));
        let link =
            self.link(quote_spanned!(span=> __wycl::method::<#number, _, _>(#owner, #result)));
        let (name, at) = (name.unraw().to_string(), line(span));
        let tree = quote!(E::Call(#link, #name, #receiver, #arguments, #at));
        Node { tree, slot: Some(slot).filter(|_| !is_adaptor) }
    }

    /// `from` or `into`, which is `expr`.
    fn conversion(&mut self, value: &Node, from: &Ident, name: &Ident, expr: &mut Expr) -> Node {
        let (to, at) = (self.tie("typed", expr), line(name.span()));
        let (link, slot) = self.link_operator("From", [&to, from], expr, name.span());
        Node { tree: quote!(E::Convert(#link, &#value, #at)), slot: Some(slot) }
    }

    pub(crate) fn call(&mut self, expr: &mut Expr) -> Result<Node> {
        let Expr::Call(call) = expr else { unreachable!("it is a call") };
        while let Expr::Group(group) = &mut *call.func {
            call.func = group.expr.clone();
        }
        let Expr::Path(callee) = (*call.func).clone() else {
            return refuse(&call.func, "on a GPU, call a function or a closure by its name");
        };
        let segments = Vec::from_iter(callee.path.segments.iter().map(|segment| &segment.ident));
        let (name, before) = (segments[segments.len() - 1], segments.iter().rev().nth(1));
        if let Some(local) =
            callee.path.get_ident().map(|ident| self.used(ident)).transpose()?.flatten()
        {
            let arguments = self.values(&mut call.args)?;
            return Ok(quote!(E::Apply(#local, #arguments)).into());
        }
        if name == "Some" && call.args.len() == 1 {
            let payload = self.value(&mut call.args[0])?;
            self.demand("held", expr);
            return Ok(quote!(E::Some(&#payload)).into());
        }
        if is_capitalised(name) {
            // As a struct's literal it cannot be a function that only looks like a type.
            let (numbers, values) = ((0..call.args.len()).map(syn::Index::from), call.args.iter());
            *expr = syn::parse_quote_spanned!(call.paren_token.span.join()=> #callee { #(#numbers: #values),* });
            return self.value(expr);
        }
        match before {
            Some(owner) if is_among(owner, &ON_THE_HEAP) => refuse(expr, NO_HEAP),
            Some(owner) if is_capitalised(owner) || is_among(owner, &PRIMITIVES) => {
                self.associated(&callee, expr)
            }
            _ if callee.qself.is_some() => self.associated(&callee, expr),
            _ if callee.path.get_ident().is_some_and(|own| self.own_name.as_ref() == Some(own)) => {
                refuse(name, "a function on a GPU cannot call itself; write a loop")
            }
            _ => self.free(&callee, expr),
        }
    }

    fn associated(&mut self, callee: &ExprPath, expr: &mut Expr) -> Result<Node> {
        let Expr::Call(ExprCall { func, args, .. }) = expr else { unreachable!("it is a call") };
        let mut path = callee.path.clone();
        let name = path.segments.pop().expect("a path has a segment").into_value().ident;
        if name == "from" && args.len() == 1 {
            demand_same(func, |span| quote_spanned!(span=> ::core::convert::From::from));
            let value = self.value(&mut args[0])?;
            let from = self.slot_of(&value, &mut args[0]);
            return Ok(self.conversion(&value, &from, &name, expr));
        }
        if name == "default" && args.is_empty() {
            demand_same(func, |span| quote_spanned!(span=> ::core::default::Default::default));
            return Ok(self.default_of(expr, name.span()).into());
        }
        if let Some(syn::QSelf { ty, position: 1.., .. }) = &callee.qself {
            // The device finds a function by its name alone, whichever trait is stated.
            demand_same(func, |span| quote_spanned!(span=> <#ty>::#name));
        }
        let arguments = self.values(args)?;
        if self.mode == Mode::Formula {
            let (owner, name) = (&path.segments[0].ident, name.to_string());
            let link = self
                .entry(quote!(__wycl::Entry::BuiltIn(Some(<#owner as __wycl::Value>::value_type))));
            return Ok(quote!(E::Call(#link, #name, None, #arguments, 0)).into());
        }
        let owner = match &callee.qself {
            Some(syn::QSelf { ty, .. }) => quote_spanned!(name.span()=> <#ty>::__wycl_slot()),
            None => quote_spanned!(name.span()=> #path __wycl_slot()),
        };
        Ok(self.of_owner(quote!(None), &owner, &name, &arguments, expr))
    }

    /// A marked function has a type of its own name. An import takes both, and where there is no such type the name
    /// falls to one from a glob, which says what is wrong.
    fn free(&mut self, callee: &ExprPath, expr: &mut Expr) -> Result<Node> {
        let Expr::Call(call) = expr else { unreachable!("it is a call") };
        let mut path = callee.path.clone();
        let last = path.segments.last_mut().expect("a path has a segment");
        let (name, turbofish) =
            (last.ident.clone(), std::mem::replace(&mut last.arguments, PathArguments::None));
        let (root, span, is_library) =
            (self.root, name.span(), is_among(&name, &LIBRARY_FUNCTIONS));
        let fallback = if name == "swap" {
            "swapping"
        } else if is_library {
            "library"
        } else {
            "unmarked"
        };
        let (fallback, stated) =
            (Ident::new(fallback, span), Some(&turbofish).filter(|_| !is_library));
        let link = if name == "from_fn" {
            // Its own type has that of a closure in it, which cannot leave the function.
            quote_spanned!(span=> __wycl::from_fn(#path, ::core::array::from_fn::<u8, 1, fn(usize) -> u8>))
        } else {
            let function = pointing(&self.tie("called", &mut call.func), span);
            // With a macro of that name to import, a misspelt function is reported only where it is called.
            let name = path.get_ident().into_iter();
            quote_spanned! {span=> {
                #(#[allow(unused_macros)] macro_rules! #name { () => {} })*
                use #root::#fallback::*;
                use #path as __WyclCallee;
                __WyclCallee::link #stated (#function, __WyclCallee #turbofish)
            }}
        };
        let link = self.link(link);
        let (arguments, name, at) =
            (self.values(&mut call.args)?, name.unraw().to_string(), line(callee.span()));
        if is_library && self.mode != Mode::Formula {
            return Ok(
                self.with_type(expr, |ty| quote!(E::Library(#link, #name, #ty, #arguments, #at)))
            );
        }
        Ok(quote!(E::Call(#link, #name, None, #arguments, #at)).into())
    }
}
