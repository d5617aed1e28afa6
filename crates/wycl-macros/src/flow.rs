//! Translates blocks, branches, loops, jumps, inner closures and the macros that panic.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, Label, Lifetime, Lit, Local, Macro, Pat, Result, Stmt, Token};

use crate::calls::NO_HEAP;
use crate::closure::text_of;
use crate::patterns::is_of_items;
use crate::translator::{Mode, Translator, key, line, refuse};

impl Translator<'_> {
    pub(crate) fn flow(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        match expr {
            Expr::Block(own) if own.label.is_none() => self.block(&mut own.block, false),
            Expr::Block(own) => {
                let (label, body) = self
                    .target(own.label.as_ref(), false, |this| this.block(&mut own.block, false))?;
                Ok(quote!(E::Loop(#label, &E::Break(#label, &#body))))
            }
            Expr::If(own) => {
                let (condition, then) = self.scoped(|this| {
                    Ok((this.condition(&mut own.cond)?, this.block(&mut own.then_branch, false)?))
                })?;
                let otherwise = match &mut own.else_branch {
                    Some((_, otherwise)) => self.branch(otherwise)?.tree,
                    None => quote!(E::Unit),
                };
                Ok(quote!(E::If(#condition, &#then, &#otherwise)))
            }
            Expr::Match(own) => {
                let has_items = own.arms.iter().any(|arm| is_of_items(&arm.pat));
                let (subject, mut arms) = (self.subject(&mut own.expr, has_items)?, Vec::new());
                for arm in &mut own.arms {
                    arms.push(self.scoped(|this| {
                        let pattern = this.pattern(&mut arm.pat, true)?;
                        let guard = arm
                            .guard
                            .as_mut()
                            .map(|(_, guard)| this.condition(guard))
                            .transpose()?;
                        let (guard, body) =
                            (guard.unwrap_or(quote!(&[])), this.branch(&mut arm.body)?);
                        arm.comma.get_or_insert_default();
                        Ok(quote!(Arm { pattern: #pattern, guard: #guard, body: #body }))
                    })?);
                }
                Ok(quote!(E::Match(&#subject, &[#(#arms),*])))
            }
            Expr::Loop(own) => {
                let (label, body) =
                    self.target(own.label.as_ref(), true, |this| this.block(&mut own.body, false))?;
                Ok(quote!(E::Loop(#label, &#body)))
            }
            Expr::While(own) => {
                let (label, (condition, body)) = self.target(own.label.as_ref(), true, |this| {
                    Ok((this.condition(&mut own.cond)?, this.block(&mut own.body, false)?))
                })?;
                Ok(quote!(E::Loop(#label, &E::If(#condition, &#body, &E::Break(#label, &E::Unit)))))
            }
            Expr::ForLoop(own) => {
                let (items, at) = (self.value(&mut own.expr)?, line(own.for_token.span));
                self.demand("iterated", &mut own.expr);
                let jumps = self.jumps;
                let (label, (pattern, body)) = self.target(own.label.as_ref(), true, |this| {
                    Ok((this.pattern(&mut own.pat, false)?, this.block(&mut own.body, false)?))
                })?;
                let jumps = self.jumps > jumps;
                Ok(
                    quote!(E::For { label: #label, pattern: &#pattern, items: &#items, body: &#body, jumps: #jumps, line: #at }),
                )
            }
            Expr::Break(own) => {
                let label = self.jump(own.label.as_ref(), &own.break_token)?;
                let value = self.given(own.expr.as_deref_mut())?;
                Ok(quote!(E::Break(#label, &#value)))
            }
            Expr::Continue(own) => {
                let label = self.jump(own.label.as_ref(), &own.continue_token)?;
                Ok(quote!(E::Continue(#label)))
            }
            Expr::Return(own) => {
                self.leave(&own.return_token)?;
                let value = self.given(own.expr.as_deref_mut())?;
                Ok(quote!(E::Return(&#value)))
            }
            Expr::Try(own) => {
                self.leave(&own.question_token)?;
                let option = self.value(&mut own.expr)?;
                Ok(quote!(E::Try(&#option)))
            }
            Expr::Closure(own) if own.capture.is_some() => refuse(
                own.capture,
                "leave out `move`: on a GPU, an inner closure always sees the variables themselves",
            ),
            Expr::Closure(own) => {
                let outer = (
                    std::mem::take(&mut self.targets),
                    std::mem::replace(&mut self.in_inner_closure, true),
                );
                let tree = self.scoped(|this| {
                    let parameters = this.patterns(&mut own.inputs, false)?;
                    // A stated result needs a block to follow it.
                    let body = match &mut *own.body {
                        Expr::Block(body) if body.label.is_none() => {
                            this.block(&mut body.block, true)?
                        }
                        body => this.value(body)?.tree,
                    };
                    Ok(quote!(E::Closure(&[#(#parameters),*], &#body)))
                });
                (self.targets, self.in_inner_closure) = outer;
                tree
            }
            Expr::Macro(own) => {
                let mac = own.mac.clone();
                self.invocation(&mac, expr)
            }
            _ => refuse(expr, "this kind of expression cannot run on a GPU"),
        }
    }

    pub(crate) fn block(&mut self, block: &mut Block, is_value: bool) -> Result<TokenStream> {
        self.scoped(|this| {
            let (mut trees, mut has_tail, last) = (Vec::new(), false, block.stmts.len().wrapping_sub(1));
            for (n, stmt) in block.stmts.iter_mut().enumerate() {
                if let Stmt::Macro(own) = stmt {
                    let ending = if n == last { own.semi_token } else { Some(own.semi_token.unwrap_or_default()) };
                    *stmt = Stmt::Expr(syn::ExprMacro { attrs: vec![], mac: own.mac.clone() }.into(), ending);
                }
                has_tail = n == last && matches!(stmt, Stmt::Expr(_, None));
                trees.push(match stmt {
                    Stmt::Local(local) => this.declaration(local)?,
                    Stmt::Expr(Expr::Verbatim(nothing), _) if nothing.is_empty() => quote!(E::Unit),
                    Stmt::Expr(expr, _) if has_tail && is_value => this.value(expr)?.tree,
                    Stmt::Expr(expr, _) => this.branch(expr)?.tree,
                    _ => return refuse(stmt, "move this item out of the code for the GPU; only its outermost block can have a `const` or a `use`"),
                });
            }
            trees.extend((!has_tail).then(|| quote!(E::Unit)));
            Ok(quote!(E::Block(&[#(#trees),*])))
        })
    }

    fn declaration(&mut self, local: &mut Local) -> Result<TokenStream> {
        let Some(init) = &mut local.init else {
            let pattern = self.pattern(&mut local.pat, false)?;
            return Ok(quote!(E::Declare(&#pattern)));
        };
        let value = self.subject(&mut init.expr, is_of_items(&local.pat))?;
        let otherwise =
            init.diverge.as_mut().map(|(_, otherwise)| self.branch(otherwise)).transpose()?;
        let pattern = self.pattern(&mut local.pat, otherwise.is_some())?;
        Ok(match otherwise {
            Some(otherwise) => quote!(E::LetElse(&#pattern, &#value, &#otherwise)),
            None => quote!(E::Let(&#pattern, &#value)),
        })
    }

    /// The tests that must all hold, of which some may be a `let`. Their variables stay in scope.
    fn condition(&mut self, condition: &mut Expr) -> Result<TokenStream> {
        fn has_let(expr: &Expr) -> bool {
            match expr {
                Expr::Binary(own) if matches!(own.op, BinOp::And(_)) => {
                    has_let(&own.left) || has_let(&own.right)
                }
                _ => matches!(expr, Expr::Let(_)),
            }
        }
        let (mut waiting, mut tests) = (vec![condition], Vec::new());
        while let Some(test) = waiting.pop() {
            match (has_let(test), test) {
                (true, Expr::Binary(own)) => waiting.extend([&mut *own.right, &mut *own.left]),
                (true, Expr::Let(own)) => {
                    let (value, pattern) = (
                        self.subject(&mut own.expr, is_of_items(&own.pat))?,
                        self.pattern(&mut own.pat, true)?,
                    );
                    tests.push(quote!(E::Let(&#pattern, &#value)));
                }
                (_, test) => tests.push(self.value(test)?.tree),
            }
        }
        Ok(quote!(&[#(#tests),*]))
    }

    /// Translates the inside of a loop or a labelled block, and returns its number too.
    fn target<T>(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(usize, T)> {
        let number = self.number();
        self.targets.push((label.map(|label| key(&label.name.ident)), number, is_loop));
        let made = self.scoped(inside)?;
        self.targets.pop();
        Ok((number, made))
    }

    /// The number of the target of a `break` or a `continue`.
    fn jump(&mut self, label: Option<&Lifetime>, keyword: &impl ToTokens) -> Result<usize> {
        self.jumps += 1;
        let wanted = label.map(|label| key(&label.ident));
        let mut targets = self.targets.iter().rev();
        match targets
            .find(|(name, _, is_loop)| if wanted.is_some() { *name == wanted } else { *is_loop })
        {
            Some((_, number, _)) => Ok(*number),
            None => refuse(keyword, "there is no such loop around this"),
        }
    }

    fn leave(&mut self, keyword: &impl ToTokens) -> Result<()> {
        self.jumps += 1;
        if self.in_inner_closure {
            return refuse(
                keyword,
                "an inner closure on a GPU cannot return early; use `if` and `else`, or a function",
            );
        }
        Ok(())
    }

    /// What a `break` or a `return` gives.
    fn given(&mut self, value: Option<&mut Expr>) -> Result<TokenStream> {
        value.map_or(Ok(quote!(E::Unit)), |value| Ok(self.branch(value)?.tree))
    }

    /// A call of the macro `mac`, which is `expr`.
    fn invocation(&mut self, mac: &Macro, expr: &mut Expr) -> Result<TokenStream> {
        let (span, last) = (mac.path.span(), mac.path.segments.last());
        let (name, at) = (last.map(|last| last.ident.to_string()).unwrap_or_default(), line(span));
        let plain = name.strip_prefix("debug_").unwrap_or(&name);
        let operands = match plain {
            "panic" | "unreachable" | "todo" | "unimplemented" => 0,
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            "matches" => {
                *expr = mac.parse_body_with(|input: ParseStream<'_>| {
                    let (subject, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
                    let pattern = Pat::parse_multi_with_leading_vert(input)?;
                    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
                    let (guard, _) = (guard.iter(), input.parse::<Option<Token![,]>>()?);
                    syn::parse2(quote_spanned!(span=> (match (#subject) { #pattern #(if #guard)* => true, _ => false })))
                })?;
                return Ok(self.value(expr)?.tree);
            }
            "vec" | "format" => return refuse(mac, NO_HEAP),
            "print" | "println" | "eprint" | "eprintln" | "dbg" => {
                return refuse(
                    mac,
                    "a GPU cannot print; return the value, or `assert!` what you expect of it",
                );
            }
            _ => {
                return refuse(
                    mac,
                    "this macro cannot run on a GPU; write a function, and mark it `#[wycl::device]`",
                );
            }
        };
        let (tested, message) = mac.parse_body_with(|input: ParseStream<'_>| {
            let operand = |_| Ok((input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?).0);
            Ok((
                (0..operands).map(operand).collect::<Result<Vec<_>>>()?,
                input.parse::<TokenStream>()?,
            ))
        })?;
        let condition = match &tested[..] {
            [] => None,
            [condition] => Some(condition.to_token_stream()),
            [left, right, ..] if plain == "assert_eq" => {
                Some(quote_spanned!(span=> (#left) == (#right)))
            }
            [left, right, ..] => Some(quote_spanned!(span=> (#left) != (#right))),
        };
        let stated = message.clone().into_iter().next().map(|first| syn::parse2(first.into()));
        let cause = match stated {
            Some(Ok(Lit::Str(text))) => text.value(),
            _ => format!(
                "{name}!({})",
                mac.delimiter.span().join().source_text().map_or_else(
                    || text_of(mac.tokens.clone()),
                    |text| text
                        .trim_start_matches(['(', '[', '{'])
                        .strip_suffix([')', ']', '}'])
                        .unwrap_or(&text)
                        .trim()
                        .into(),
                )
            ),
        };
        // A function's copy never runs, and its message might name `self`.
        let message = if self.mode == Mode::Closure && !message.is_empty() {
            message
        } else {
            quote!("{}", #cause)
        };
        let Some(condition) = condition else {
            self.jumps += 1;
            *expr = Expr::Verbatim(quote_spanned!(span=> ::core::panic!(#message)));
            return Ok(quote!(E::Panic(#cause, #at)));
        };
        let (mut condition, is_always) = (syn::parse2(condition)?, plain == name);
        let (holds, is_on) =
            (self.value(&mut condition)?, quote!(#is_always || ::core::cfg!(debug_assertions)));
        *expr = Expr::Verbatim(
            quote_spanned!(span=> (if #is_on { if #condition {} else { ::core::panic!(#message) } })),
        );
        Ok(quote!(E::If(&[E::Bool(#is_on)], &E::Assert(&#holds, #cause, #at), &E::Unit)))
    }
}
