//! Translates patterns, and brings their variables into scope.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Pat, PatIdent, PatType, RangeLimits, Result, Token, Type};

use crate::expressions::{digits, field_name, signed_literal};
use crate::translator::{Node, Translator, is_capitalised, key, refuse};

/// Whether a type leaves a part to inference.
fn has_blank(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_blank(group.stream()),
        other => other.to_string() == "_",
    })
}

pub(crate) fn is_of_items(pattern: &Pat) -> bool {
    match pattern {
        Pat::Or(own) => own.cases.iter().any(is_of_items),
        _ => matches!(pattern, Pat::Slice(_)),
    }
}

impl Translator<'_> {
    /// What a pattern takes apart. If that `is_of_items` it may be a slice, which has no size and must stay a place.
    pub(crate) fn subject(&mut self, expr: &mut Expr, is_of_items: bool) -> Result<Node> {
        match expr {
            Expr::Paren(own) if is_of_items => self.subject(&mut own.expr, true),
            Expr::Index(_) | Expr::Unary(_) if is_of_items => {
                let span = expr.span();
                let mut reference = syn::parse_quote_spanned!(span=> &#expr);
                let node = self.value(&mut reference)?;
                *expr = Expr::Verbatim(quote_spanned!(span=> *#reference));
                Ok(node)
            }
            _ => self.value(expr),
        }
    }

    pub(crate) fn patterns<'p>(
        &mut self,
        all: impl IntoIterator<Item = &'p mut Pat>,
        is_refutable: bool,
    ) -> Result<Vec<TokenStream>> {
        all.into_iter().map(|pattern| self.pattern(pattern, is_refutable)).collect()
    }

    pub(crate) fn pattern(&mut self, pattern: &mut Pat, is_refutable: bool) -> Result<TokenStream> {
        Ok(match pattern {
            Pat::Wild(_) => quote!(P::Any),
            Pat::Rest(_) => quote!(P::Rest),
            Pat::Type(own) => return self.typed(own),
            Pat::Paren(own) => return self.pattern(&mut own.pat, is_refutable),
            Pat::Reference(own) => {
                let inner = self.pattern(&mut own.pat, is_refutable)?;
                quote!(P::Read(&#inner))
            }
            Pat::Ident(own) if own.ident == "None" => {
                // With this, rustc refuses another enum's variant of that name.
                *pattern =
                    syn::parse_quote_spanned!(own.ident.span()=> ::core::option::Option::None);
                quote!(P::None)
            }
            Pat::Ident(own)
                if is_refutable && own.subpat.is_none() && is_capitalised(&own.ident) =>
            {
                let entry = self.constant(&own.ident);
                quote!(P::Constant(#entry))
            }
            Pat::Ident(own) => self.binding(own, is_refutable)?,
            Pat::Lit(own) => self.limit(&Expr::Lit(own.clone()))?,
            Pat::Path(own)
                if own.path.segments.first().is_some_and(|first| first.ident == "Option") =>
            {
                quote!(P::None)
            }
            Pat::Path(own) => self.limit(&Expr::Path(own.clone()))?,
            Pat::Range(own) => {
                let mut end = |end: &Option<Box<Expr>>| {
                    end.as_ref().map_or(Ok(quote!(P::Any)), |end| self.limit(end))
                };
                let (start, end) = (end(&own.start)?, end(&own.end)?);
                let is_inclusive = matches!(own.limits, RangeLimits::Closed(_));
                quote!(P::Range(&#start, &#end, #is_inclusive))
            }
            Pat::Or(own) => {
                let outer = self.scope.len();
                let cases = self.patterns(&mut own.cases, is_refutable)?;
                if self.scope.len() > outer {
                    return refuse(
                        own,
                        "on a GPU, a pattern with `|` cannot have variables; give each case its own arm",
                    );
                }
                quote!(P::Or(&[#(#cases),*]))
            }
            Pat::TupleStruct(own)
                if own.path.segments.last().is_some_and(|last| last.ident == "Some") =>
            {
                let payload = self.patterns(&mut own.elems, is_refutable)?;
                quote!(P::Some(&[#(#payload),*]))
            }
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let parts = self.patterns(elems, is_refutable)?;
                quote!(P::Parts(&[#(#parts),*]))
            }
            Pat::Struct(own) => {
                let mut fields = Vec::new();
                for field in &mut own.fields {
                    let (name, inner) =
                        (field_name(&field.member), self.pattern(&mut field.pat, is_refutable)?);
                    field.colon_token.get_or_insert_default();
                    fields.push(quote!((#name, #inner)));
                }
                quote!(P::Fields(&[#(#fields),*]))
            }
            _ => return refuse(pattern, "this kind of pattern cannot run on a GPU"),
        })
    }

    /// A stated type is where Rust may turn a reference into another.
    fn typed(&mut self, own: &mut PatType) -> Result<TokenStream> {
        let inner = self.pattern(&mut own.pat, false)?;
        let Type::Reference(reference) = &*own.ty else { return Ok(inner) };
        if let (Type::Slice(_), Pat::Ident(PatIdent { mutability: Some(word), .. })) =
            (&*reference.elem, &*own.pat)
        {
            return refuse(
                word,
                "on a GPU, a slice cannot be reassigned; keep its start and its end in variables",
            );
        }
        if has_blank(reference.to_token_stream()) {
            return Ok(inner);
        }
        let entry = self.referred(reference);
        Ok(quote!(P::Typed(#entry, &#inner)))
    }

    fn binding(&mut self, own: &mut PatIdent, is_refutable: bool) -> Result<TokenStream> {
        if own.by_ref.is_some() && own.mutability.is_some() {
            return refuse(own, "on a GPU, write `&mut` before the value in place of `ref mut`");
        }
        let inner = match &mut own.subpat {
            Some((_, inner)) if matches!(**inner, Pat::Rest(_)) => {
                return refuse(
                    own,
                    "on a GPU, the rest of an array cannot have a name; take a slice of the array",
                );
            }
            Some((_, inner)) => self.pattern(inner, is_refutable)?,
            None => {
                // With this, rustc refuses a constant that only looks like a variable.
                own.subpat = is_refutable
                    .then(|| (Token![@](own.ident.span()), Box::new(syn::parse_quote!(_))));
                quote!(P::Any)
            }
        };
        let (local, is_mutable) = (self.number(), own.mutability.is_some());
        self.scope.push((key(&own.ident), local));
        Ok(quote!(P::Bind(#local, #is_mutable, &#inner)))
    }

    /// A literal or a constant, by itself or as the end of a range.
    fn limit(&mut self, value: &Expr) -> Result<TokenStream> {
        if let Expr::Lit(ExprLit { lit: Lit::Bool(truth), .. }) = value {
            let digit = u8::from(truth.value).to_string();
            return Ok(quote!(P::Literal(#digit)));
        }
        if let Some((sign, literal)) = signed_literal(value) {
            let digits = sign.to_owned() + &digits(literal)?.0;
            return Ok(quote!(P::Literal(#digits)));
        }
        let entry = self.constant(value);
        Ok(quote!(P::Constant(#entry)))
    }
}
