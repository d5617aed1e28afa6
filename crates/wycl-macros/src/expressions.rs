//! Translates names, literals, places and operators. Each method rewrites its expression into the checked copy, and
//! returns the tree.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprLit, ExprParen, Ident, Lit, Member, RangeLimits, Result, Type, UnOp};

use crate::translator::{
    Capture, Mode, Node, Translator, is_capitalised, key, line, pointing, refuse,
};

pub(crate) const SELF: &str = "__wycl_self";

/// The digits of a number, with its sign, and whether it is a float.
pub(crate) fn digits(literal: &Lit) -> Result<(String, bool)> {
    match literal {
        Lit::Int(number) => Ok((number.base10_digits().into(), false)),
        Lit::Float(number) => Ok((number.base10_digits().into(), true)),
        Lit::Byte(byte) => Ok((byte.value().to_string(), false)),
        _ => refuse(literal, "a GPU has no text; use numbers, or bytes such as `b'a'`"),
    }
}

/// The literal that `expr` is, and its sign.
pub(crate) fn signed_literal(expr: &Expr) -> Option<(&'static str, &Lit)> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Bool(_), .. }) => None,
        Expr::Lit(own) => Some(("", &own.lit)),
        Expr::Paren(ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            signed_literal(expr)
        }
        Expr::Unary(own) if matches!(own.op, UnOp::Neg(_)) => match signed_literal(&own.expr)? {
            ("", literal) if !literal.to_token_stream().to_string().starts_with('-') => {
                Some(("-", literal))
            }
            _ => None,
        },
        _ => None,
    }
}

pub(crate) fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => format!("_{}", index.index),
    }
}

/// The variable or constant in which a place lies, unless it is in a temporary value.
pub(crate) fn root_of(place: &Expr) -> Option<&syn::Path> {
    match place {
        Expr::Path(own) => Some(&own.path),
        Expr::Field(own) => root_of(&own.base),
        Expr::Index(own) => root_of(&own.expr),
        Expr::Unary(own) if matches!(own.op, UnOp::Deref(_)) => root_of(&own.expr),
        Expr::Paren(ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            root_of(expr)
        }
        _ => None,
    }
}

/// The operator in the tree, and the trait that it calls.
fn operator(op: BinOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => ("Add", "Add"),
        BinOp::Sub(_) | BinOp::SubAssign(_) => ("Sub", "Sub"),
        BinOp::Mul(_) | BinOp::MulAssign(_) => ("Mul", "Mul"),
        BinOp::Div(_) | BinOp::DivAssign(_) => ("Div", "Div"),
        BinOp::Rem(_) | BinOp::RemAssign(_) => ("Rem", "Rem"),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => ("BitAnd", "BitAnd"),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => ("BitOr", "BitOr"),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => ("BitXor", "BitXor"),
        BinOp::Shl(_) | BinOp::ShlAssign(_) => ("Shl", "Shl"),
        BinOp::Shr(_) | BinOp::ShrAssign(_) => ("Shr", "Shr"),
        BinOp::Eq(_) => ("Eq", "PartialEq"),
        BinOp::Ne(_) => ("Ne", "PartialEq"),
        BinOp::Lt(_) => ("Lt", "PartialOrd"),
        BinOp::Le(_) => ("Le", "PartialOrd"),
        BinOp::Gt(_) => ("Gt", "PartialOrd"),
        BinOp::Ge(_) => ("Ge", "PartialOrd"),
        _ => return None,
    })
}

impl Translator<'_> {
    /// An expression whose value is used.
    pub(crate) fn value(&mut self, expr: &mut Expr) -> Result<Node> {
        let joins = match expr {
            Expr::If(_) | Expr::Match(_) | Expr::Loop(_) => true,
            Expr::Block(block) => block.label.is_some(),
            _ => false,
        };
        let node = match expr {
            Expr::Block(block) if !joins => self.block(&mut block.block, true)?.into(),
            _ => self.branch(expr)?,
        };
        // What several branches give goes through a variable.
        if joins {
            self.demand("held", expr);
        }
        Ok(node)
    }

    /// An expression whose value is dropped, or is checked as that of the `if` or the function around it.
    pub(crate) fn branch(&mut self, expr: &mut Expr) -> Result<Node> {
        let first_check = self.checks.len();
        let node = self.any(expr)?;
        self.attach_checks(first_check, expr);
        Ok(node)
    }

    /// An expression that may be a place. If so its checks are left to whatever uses it.
    pub(crate) fn place(&mut self, expr: &mut Expr) -> Result<Node> {
        let is_place = root_of(expr).is_some() || matches!(expr, Expr::Index(_));
        if is_place { self.any(expr) } else { self.value(expr) }
    }

    pub(crate) fn values<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<TokenStream> {
        let nodes = all.into_iter().map(|expr| self.value(expr)).collect::<Result<Vec<_>>>()?;
        Ok(quote!(&[#(#nodes),*]))
    }

    pub(crate) fn optional(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
        let node = expr.map(|expr| self.value(expr)).transpose()?;
        Ok(node.map_or(quote!(None), |node| quote!(Some(&#node))))
    }

    /// A place or a value whose methods or items are used, and the slot of the type that has those.
    pub(crate) fn receiver(
        &mut self,
        expr: &mut Expr,
        method: Option<&Ident>,
    ) -> Result<(Node, Ident)> {
        let is_place = root_of(expr).is_some() || matches!(expr, Expr::Index(_));
        let node = self.place(expr)?;
        let owner = if is_place {
            self.tie_place("received_in_place", expr)
        } else {
            self.tie("received", expr)
        };
        method.inspect(|name| self.demand_unhidden(expr, is_place, name));
        Ok((node, owner))
    }

    fn any(&mut self, expr: &mut Expr) -> Result<Node> {
        if let Some((sign, literal)) = signed_literal(expr) {
            let (digits, suffix) = (sign.to_owned() + &digits(literal)?.0, literal.suffix());
            if self.mode == Mode::Formula && !suffix.is_empty() {
                let ty = self.named_type(&syn::parse_str(suffix)?);
                return Ok(quote!(E::Literal(#ty, #digits)).into());
            }
            return Ok(self.with_type(expr, |ty| quote!(E::Literal(#ty, #digits))));
        }
        let tree = match expr {
            // rustc forgets the invisible brackets of a macro's argument.
            Expr::Group(group) => {
                let (span, inner) = (group.expr.span(), group.expr.clone());
                *expr = match *inner {
                    Expr::Path(_) | Expr::Lit(_) | Expr::Closure(_) => *inner,
                    _ => ExprParen {
                        attrs: vec![],
                        paren_token: syn::token::Paren(span),
                        expr: inner,
                    }
                    .into(),
                };
                return self.any(expr);
            }
            Expr::Paren(own) => return self.place(&mut own.expr),
            Expr::Lit(own) => quote!(E::Bool(#own)),
            Expr::Path(_) => return self.path(expr),
            Expr::Const(own) => {
                let entry = self.constant(&own.block);
                quote!(E::Constant(#entry))
            }
            Expr::Field(own) => {
                let is_of_self =
                    matches!(&*own.base, Expr::Path(base) if base.path.is_ident("self"));
                let name = field_name(&own.member);
                if is_of_self && self.mode == Mode::Closure {
                    let ident = format_ident!("{SELF}_{name}", span = own.base.span());
                    return Ok(self.capture(ident, expr));
                }
                let base = self.place(&mut own.base)?;
                quote!(E::Field(&#base, #name))
            }
            Expr::Index(own) => {
                let (span, (base, owner)) =
                    (own.bracket_token.span.open(), self.receiver(&mut own.expr, None)?);
                let (index, at) = (self.value(&mut own.index)?, line(span));
                self.link(quote_spanned!(span=> __wycl::indexed(#owner)));
                quote!(E::Index(&#base, &#index, #at))
            }
            Expr::Unary(own) if matches!(own.op, UnOp::Deref(_)) => {
                let reference = self.place(&mut own.expr)?;
                let inner = &own.expr;
                self.checks.push(quote_spanned!(inner.span()=> __wycl::followed(&#inner);));
                quote!(E::Deref(&#reference))
            }
            Expr::Reference(own) if own.mutability.is_none() => {
                let place = self.place(&mut own.expr)?;
                quote!(E::Share(&#place))
            }
            Expr::Reference(own) => {
                let place = self.changed(&mut own.expr)?;
                quote!(E::Borrow(&#place))
            }
            Expr::Assign(own) => {
                let value = self.value(&mut own.right)?;
                self.demand("held", &mut own.right);
                let place = self.assigned(&mut own.left)?;
                quote!(E::Assign(&#place, &#value))
            }
            Expr::Unary(_) | Expr::Binary(_) => return self.operation(expr),
            Expr::Cast(_) => return self.cast(expr),
            Expr::Range(own) => {
                let (start, end) = (
                    self.optional(own.start.as_deref_mut())?,
                    self.optional(own.end.as_deref_mut())?,
                );
                let is_inclusive = matches!(own.limits, RangeLimits::Closed(_));
                quote!(E::Range(#start, #end, #is_inclusive))
            }
            Expr::Tuple(own) if own.elems.is_empty() => quote!(E::Unit),
            Expr::Tuple(own) => {
                let members = self.values(&mut own.elems)?;
                self.demand("held", expr);
                quote!(E::Tuple(#members))
            }
            Expr::Array(own) => {
                let items = self.values(&mut own.elems)?;
                return Ok(self.with_type(expr, |ty| quote!(E::Array(#ty, #items))));
            }
            Expr::Repeat(own) => {
                let item = self.value(&mut own.expr)?;
                return Ok(self.with_type(expr, |ty| quote!(E::Repeat(#ty, &#item))));
            }
            Expr::Struct(own) => {
                let mut fields = Vec::new();
                for field in &mut own.fields {
                    let (name, value) = (field_name(&field.member), self.value(&mut field.expr)?);
                    field.colon_token.get_or_insert(syn::Token![:](field.member.span()));
                    fields.push(quote!((#name, #value)));
                }
                let rest = self.optional(own.rest.as_deref_mut())?;
                return Ok(
                    self.with_type(expr, |ty| quote!(E::Struct(#ty, &[#(#fields),*], #rest)))
                );
            }
            Expr::Call(_) => return self.call(expr),
            Expr::MethodCall(_) => return self.method_call(expr),
            _ => self.flow(expr)?,
        };
        Ok(tree.into())
    }

    fn path(&mut self, expr: &mut Expr) -> Result<Node> {
        let Expr::Path(own) = &*expr else { unreachable!("it is a path") };
        if let Some(mut ident) = own.path.get_ident().filter(|_| own.qself.is_none()).cloned() {
            if ident == "self" {
                ident = Ident::new(SELF, ident.span());
            }
            if let Some(local) = self.used(&ident)? {
                *expr = syn::parse_quote!(#ident);
                return Ok(quote!(E::Local(#local)).into());
            }
            if ident == "None" {
                let slot = self.tie("typed", expr);
                let ty = self.link(quote_spanned!(slot.span()=> __wycl::type_of_none(#slot)));
                return Ok(Node { tree: quote!(E::None(#ty)), slot: Some(slot) });
            }
            if self.mode == Mode::Closure && !is_capitalised(&ident) {
                return Ok(self.capture(ident, expr));
            }
        }
        let entry = self.constant(own);
        Ok(quote!(E::Constant(#entry)).into())
    }

    /// Replaces `outside` by `ident`, which is to stand for it.
    fn capture(&mut self, ident: Ident, outside: &mut Expr) -> Node {
        let known = self.captures.iter().find(|capture| key(&capture.ident) == key(&ident));
        let local = known.map(|capture| capture.local).unwrap_or_else(|| {
            let (ident, outside, local) = (ident.clone(), outside.to_token_stream(), self.number());
            self.captures.push_mut(Capture { ident, outside, local, is_changed: false }).local
        });
        *outside = syn::parse_quote!(#ident);
        quote!(E::Local(#local)).into()
    }

    /// A place that is written, or lent for that.
    fn changed(&mut self, place: &mut Expr) -> Result<Node> {
        let root = root_of(place).and_then(syn::Path::get_ident).cloned();
        let outside = root.filter(|root| self.mode == Mode::Closure && self.local(root).is_none());
        let node = self.place(place)?;
        if let Some(outside) = outside {
            let inside = root_of(place).and_then(syn::Path::get_ident).map(key);
            let Some(capture) =
                self.captures.iter_mut().find(|own| Some(key(&own.ident)) == inside)
            else {
                return refuse(outside, "a closure on a GPU cannot change a constant or a static");
            };
            // An error is to be at the first change, and not at an earlier use.
            if !std::mem::replace(&mut capture.is_changed, true) && outside != "self" {
                capture.outside = outside.into_token_stream();
            }
        }
        Ok(node)
    }

    /// The left side of `=`, which may be several places.
    fn assigned(&mut self, left: &mut Expr) -> Result<TokenStream> {
        match left {
            Expr::Infer(_) => Ok(quote!(E::Unit)),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let places = elems
                    .iter_mut()
                    .map(|place| self.assigned(place))
                    .collect::<Result<Vec<_>>>()?;
                Ok(quote!(E::Tuple(&[#(#places),*])))
            }
            _ if root_of(left).is_some() => Ok(self.changed(left)?.tree),
            _ => refuse(
                left,
                "on a GPU, assign to a variable or a part of one, or to a tuple of those",
            ),
        }
    }

    /// The entry for the trait `name` of the operands in these slots, and the slot of `expr`, which is their result.
    pub(crate) fn link_operator(
        &mut self,
        name: &str,
        operands: [&Ident; 2],
        expr: &mut Expr,
        span: Span,
    ) -> (usize, Ident) {
        let result = self.tie("typed", expr);
        let [left, right, out] =
            [operands[0], operands[1], &result].map(|slot| pointing(slot, span));
        let find =
            Ident::new(if name.starts_with("Partial") { "comparison" } else { "operator" }, span);
        let name = Ident::new(name, span);
        (
            self.link(
                quote_spanned!(span=> __wycl::#find(__wycl::operators::#name, #left, #right, #out)),
            ),
            result,
        )
    }

    fn operation(&mut self, expr: &mut Expr) -> Result<Node> {
        let mut is_computed = false;
        let (kind, op, name, operands, slots, span) = match expr {
            Expr::Unary(own) => {
                let operand = self.value(&mut own.expr)?;
                let slot = self.slot_of(&operand, &mut own.expr);
                let op = if matches!(own.op, UnOp::Neg(_)) { "Neg" } else { "Not" };
                ("Unary", op, op.to_owned(), quote!(&#operand), [slot.clone(), slot], own.op.span())
            }
            Expr::Binary(own) => {
                let Some((op, name)) = operator(own.op) else {
                    let (left, right) = (self.value(&mut own.left)?, self.value(&mut own.right)?);
                    let kind =
                        if matches!(own.op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
                    return Ok(quote!(E::#kind(&#left, &#right)).into());
                };
                let assigns = !name.starts_with("Partial")
                    && own.op.to_token_stream().to_string().ends_with('=');
                is_computed = assigns
                    && own
                        .left
                        .to_token_stream()
                        .into_iter()
                        .any(|token| matches!(token, TokenTree::Group(_)));
                let left =
                    if assigns { self.changed(&mut own.left)? } else { self.value(&mut own.left)? };
                let left_slot = if assigns {
                    self.tie_place("typed_in_place", &own.left)
                } else {
                    self.slot_of(&left, &mut own.left)
                };
                let right = self.value(&mut own.right)?;
                let slots = [left_slot, self.slot_of(&right, &mut own.right)];
                let (kind, name) = if assigns {
                    ("Update", format!("{name}Assign"))
                } else {
                    ("Binary", name.into())
                };
                (kind, op, name, quote!(&#left, &#right), slots, own.op.span())
            }
            _ => unreachable!("it is an operation"),
        };
        if kind == "Update" {
            self.lend_writer_last(expr);
        }
        let (link, slot) = self.link_operator(&name, slots.each_ref(), expr, span);
        // Only a left side with an index or a call in it can tell which side comes first.
        if is_computed && self.mode != Mode::Formula {
            let [left, right] = &slots;
            self.amend(link, |link| quote!(__wycl::Operands(#left, #right).in_order(#link)));
        }
        let (kind, op, at) = (format_ident!("{kind}"), format_ident!("{op}"), line(span));
        Ok(Node { tree: quote!(E::#kind(Op::#op, #link, #operands, #at)), slot: Some(slot) })
    }

    /// Lets `p[i].speed += p[i].force` compile for a writer, as it does for a slice. The host never runs such a copy.
    fn lend_writer_last(&self, update: &mut Expr) {
        let Expr::Binary(own) = update else { unreachable!("it is `+=` or the like") };
        let root = root_of(&own.left).and_then(syn::Path::get_ident);
        if self.mode == Mode::Closure && root.is_some_and(|root| self.local(root).is_none()) {
            let name = Ident::new("__wycl_right", own.op.span());
            let right = std::mem::replace(&mut *own.right, syn::parse_quote!(#name));
            *update =
                Expr::Verbatim(quote_spanned!(own.op.span()=> match #right { #name => #own }));
        }
    }

    fn cast(&mut self, expr: &mut Expr) -> Result<Node> {
        let Expr::Cast(own) = expr else { unreachable!("it is a cast") };
        // A plain literal takes its type from the cast, which it could not if it were wrapped.
        if let Some((sign, literal)) =
            signed_literal(&own.expr).filter(|(_, own)| own.suffix().is_empty())
        {
            let (digits, is_float) = digits(literal)?;
            let (digits, at) = (sign.to_owned() + &digits, line(own.as_token.span));
            return Ok(
                self.with_type(expr, |ty| quote!(E::CastLiteral(#ty, #digits, #is_float, #at)))
            );
        }
        let (value, at) = (self.value(&mut own.expr)?, line(own.as_token.span));
        if self.mode == Mode::Formula && !matches!(*own.ty, Type::Infer(_)) {
            let ty = self.named_type(&own.ty);
            return Ok(quote!(E::Cast(#ty, &#value, #at)).into());
        }
        Ok(self.with_type(expr, |ty| quote!(E::Cast(#ty, &#value, #at))))
    }
}
