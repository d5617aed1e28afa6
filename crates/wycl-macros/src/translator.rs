//! The state of one function's translation: its names, slots and entries.

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Item, Pat, Path, Result, Stmt, Type, TypeReference};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// The checked copy is also what the host runs, and names from outside are captured.
    Closure,
    /// The host runs the original.
    Function,
    /// There is no checked copy, and types follow from the arguments.
    Formula,
}

/// An expression as a tree, and the slot of its type if it has one already.
pub(crate) struct Node {
    pub(crate) tree: TokenStream,
    pub(crate) slot: Option<Ident>,
}

impl From<TokenStream> for Node {
    fn from(tree: TokenStream) -> Self {
        Self { tree, slot: None }
    }
}

impl ToTokens for Node {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tree.to_tokens(tokens);
    }
}

/// Something from outside a closure.
pub(crate) struct Capture {
    /// What the checked copy calls it.
    pub(crate) ident: Ident,
    /// A variable, or a field of `self`.
    pub(crate) outside: TokenStream,
    pub(crate) local: usize,
    /// Whether the closure assigns to it or lends it for that, which only a kernel's writer allows.
    pub(crate) is_changed: bool,
}

pub(crate) struct Translator<'a> {
    pub(crate) root: &'a Path,
    pub(crate) mode: Mode,
    /// The name of a free function, which it must not call.
    pub(crate) own_name: Option<Ident>,
    pub(crate) captures: Vec<Capture>,
    /// The variables in scope, the innermost last.
    pub(crate) scope: Vec<(String, usize)>,
    /// The loops and labelled blocks around the present expression, each with its name and whether it is a loop.
    pub(crate) targets: Vec<(Option<String>, usize, bool)>,
    /// How many jumps there have been so far, of any kind.
    pub(crate) jumps: usize,
    pub(crate) in_inner_closure: bool,
    /// Within the operator of a group algorithm, how many variables of `scope` are out of its reach.
    pub(crate) hidden: usize,
    /// Statements that note the types of places. They never run, and go with the next expression that is not a place.
    pub(crate) checks: Vec<TokenStream>,
    numbers: usize,
    slots: Vec<Ident>,
    entries: Vec<TokenStream>,
    items: Vec<Item>,
}

/// What tells two names apart. Those from different `macro_rules!` differ though they are spelled alike, and only
/// the debug form of a span shows that.
pub(crate) fn key(ident: &Ident) -> String {
    let span = format!("{:?}", ident.span());
    let context = span.split(' ').next().filter(|start| start.starts_with('#'));
    format!("{}{}", ident.unraw(), context.unwrap_or_default())
}

/// Whether Rust's conventions make this a constant, a type or a variant.
pub(crate) fn is_capitalised(ident: &Ident) -> bool {
    ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The number by which traits know a method's name.
pub(crate) fn name_number(name: &Ident) -> Literal {
    let mix = |sum: u64, byte: u8| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Literal::u64_unsuffixed(name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

pub(crate) fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

pub(crate) fn refuse<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

/// `slot` as an argument at which rustc is to report an error about `span`.
pub(crate) fn pointing(slot: &Ident, span: Span) -> Ident {
    Ident::new(&slot.to_string(), slot.span().located_at(span))
}

/// The spans of the first and the last token.
fn ends(tokens: &TokenStream) -> [Span; 2] {
    let (first, last) = (tokens.clone().into_iter().next(), tokens.clone().into_iter().last());
    let end = |token, of_group: fn(&proc_macro2::Group) -> Span| match token {
        Some(TokenTree::Group(group)) => of_group(&group),
        other => other.map_or_else(Span::call_site, |token| token.span()),
    };
    [end(first, |group| group.span_open()), end(last, |group| group.span_close())]
}

/// Replaces `expr` by a `field` of what `around` makes of it. That has the span of `expr`, and hides the type that its
/// context expects, so that rustc reports a mismatch as it would for `expr` itself.
pub(crate) fn wrap(
    expr: &mut Expr,
    field: usize,
    around: impl FnOnce(Span, TokenStream) -> TokenStream,
) {
    let inner = expr.to_token_stream();
    let [first, last] = ends(&inner);
    let (outer, field) = (around(first, inner), syn::Index { index: field as u32, span: last });
    *expr = Expr::Verbatim(quote_spanned!(first=> #outer.#field));
}

/// Has rustc refuse `path`, unless it means the same as `expected`.
pub(crate) fn demand_same(path: &mut Expr, expected: impl FnOnce(Span) -> TokenStream) {
    wrap(path, 0, |span, inner| {
        let expected = expected(span);
        quote_spanned!(span=> __wycl::the_one_that_the_device_has(#expected, #inner))
    });
}

/// The first `#[cfg]`, which would take code from the host and leave it in the tree.
fn find_cfg(tokens: TokenStream) -> Option<TokenTree> {
    let mut follows_hash = false;
    tokens.into_iter().find_map(|token| {
        let is_hash = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
        let is_attribute = std::mem::replace(&mut follows_hash, is_hash);
        let TokenTree::Group(group) = &token else { return None };
        let is_cfg = is_attribute && group.stream().to_string().starts_with("cfg");
        if is_cfg { Some(token) } else { find_cfg(group.stream()) }
    })
}

impl<'a> Translator<'a> {
    pub(crate) fn new(root: &'a Path, mode: Mode) -> Self {
        Self {
            root,
            mode,
            own_name: None,
            captures: vec![],
            scope: vec![],
            targets: vec![],
            jumps: 0,
            in_inner_closure: false,
            hidden: 0,
            checks: vec![],
            numbers: 0,
            slots: vec![],
            entries: vec![],
            items: vec![],
        }
    }

    /// A new number for a variable or a label.
    pub(crate) fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers - 1
    }

    pub(crate) fn local(&self, ident: &Ident) -> Option<usize> {
        let wanted = key(ident);
        self.scope.iter().rev().find(|(name, _)| *name == wanted).map(|(_, local)| *local)
    }

    /// The same for a variable that is used here.
    pub(crate) fn used(&self, ident: &Ident) -> Result<Option<usize>> {
        let local = self.local(ident);
        if self.scope[..self.hidden].iter().any(|(_, hidden)| Some(*hidden) == local) {
            return refuse(
                ident,
                "the operator of a group algorithm cannot use a variable from outside it; make that a part of the values",
            );
        }
        Ok(local)
    }

    /// Does `work`, and then forgets the variables that it has declared.
    pub(crate) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope.len();
        let made = work(self);
        self.scope.truncate(outer);
        made
    }

    pub(crate) fn slot(&mut self, span: Span) -> Ident {
        let slot = format_ident!("__wycl_{}", self.slots.len(), span = span);
        self.slots.push_mut(slot).clone()
    }

    /// Adds an entry, and returns its number.
    pub(crate) fn entry(&mut self, entry: TokenStream) -> usize {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub(crate) fn named_type(&mut self, ty: &Type) -> usize {
        self.entry(quote_spanned!(ty.span()=> __wycl::named::<#ty>()))
    }

    /// The entry for the value of a constant expression.
    pub(crate) fn constant(&mut self, value: &impl ToTokens) -> usize {
        let span = value.span();
        self.entry(
            quote_spanned!(span=> __wycl::Entry::Constant(|| __wycl::constant(const { #value }))),
        )
    }

    /// Passes `expr` through `function`, which demands something of its type.
    pub(crate) fn demand(&mut self, function: &str, expr: &mut Expr) {
        wrap(expr, 0, |span, inner| {
            let function = Ident::new(function, span);
            quote_spanned!(span=> __wycl::#function(#inner))
        });
    }

    /// Passes `expr` through `function`, which ties its type to the slot that this returns.
    pub(crate) fn tie(&mut self, function: &str, expr: &mut Expr) -> Ident {
        let slot = self.slot(ends(&expr.to_token_stream())[0]);
        wrap(expr, 0, |span, inner| {
            let function = Ident::new(function, span);
            quote_spanned!(span=> __wycl::#function(#slot, #inner))
        });
        slot
    }

    /// The same for a `place`, which must stay as it is.
    pub(crate) fn tie_place(&mut self, function: &str, place: &Expr) -> Ident {
        let span = place.span();
        let (slot, function) = (self.slot(span), Ident::new(function, span));
        self.checks.push(quote_spanned!(span=> __wycl::#function(#slot, &#place);));
        slot
    }

    /// The slot for the type of `expr`, which `node` was made of.
    pub(crate) fn slot_of(&mut self, node: &Node, expr: &mut Expr) -> Ident {
        node.slot.clone().unwrap_or_else(|| self.tie("typed", expr))
    }

    /// The node that `tree` makes of the entry for the type of `expr`.
    pub(crate) fn with_type(
        &mut self,
        expr: &mut Expr,
        tree: impl FnOnce(usize) -> TokenStream,
    ) -> Node {
        let slot = self.tie("typed", expr);
        let entry = match self.mode {
            Mode::Formula => quote!(__wycl::Entry::Own),
            _ => quote_spanned!(slot.span()=> __wycl::type_of(#slot)),
        };
        Node { tree: tree(self.entry(entry)), slot: Some(slot) }
    }

    /// The entry for a call, which `link` finds unless this is a formula.
    pub(crate) fn link(&mut self, link: TokenStream) -> usize {
        self.entry(if self.mode == Mode::Formula {
            quote!(__wycl::Entry::BuiltIn(None))
        } else {
            link
        })
    }

    /// Puts the checks from the `first` on in front of `expr`.
    pub(crate) fn attach_checks(&mut self, first: usize, expr: &mut Expr) {
        let checks = self.checks.split_off(first);
        if !checks.is_empty() {
            wrap(expr, 1, |span, inner| quote_spanned!(span=> (if false { #(#checks)* }, #inner)));
        }
    }

    /// Replaces the entry `number` by what `around` makes of it.
    pub(crate) fn amend(
        &mut self,
        number: usize,
        around: impl FnOnce(&TokenStream) -> TokenStream,
    ) {
        self.entries[number] = around(&self.entries[number]);
    }

    /// The entry for what a reference refers to.
    pub(crate) fn referred(&mut self, TypeReference { elem, .. }: &TypeReference) -> usize {
        self.entry(quote_spanned!(elem.span()=> __wycl::referred::<_, #elem>()))
    }

    /// The tree for a parameter. A reference is passed as what it refers to.
    pub(crate) fn parameter(&mut self, pattern: &mut Pat, ty: &Type) -> Result<TokenStream> {
        let is_reference = matches!(ty, Type::Reference(_));
        let (ty, is_mutable) = match ty {
            Type::Group(group) => return self.parameter(pattern, &group.elem),
            Type::Reference(own) if !matches!(*own.elem, Type::ImplTrait(_)) => {
                (self.referred(own), own.mutability.is_some())
            }
            Type::ImplTrait(_) | Type::Reference(_) => {
                return refuse(ty, "give this type a name, as in `fn f<T: Trait>(x: T)`");
            }
            _ => (self.named_type(ty), false),
        };
        let pattern = self.pattern(pattern, false)?;
        Ok(
            quote!(Parameter { pattern: #pattern, ty: #ty, is_reference: #is_reference, is_mutable: #is_mutable }),
        )
    }

    /// The tree of a whole `body`. Its `const` and `use` items move out of it, to where the entries see them too.
    pub(crate) fn body(&mut self, body: &mut Expr) -> Result<Node> {
        if let Some(attribute) = find_cfg(body.to_token_stream()) {
            return refuse(
                attribute,
                "code for a GPU cannot have `cfg` inside it; put that on a whole function",
            );
        }
        if let Expr::Block(own) = body {
            let moves = |stmt: &mut Stmt| matches!(stmt, Stmt::Item(Item::Const(_) | Item::Use(_)));
            for stmt in own.block.stmts.extract_if(.., moves) {
                if let Stmt::Item(item) = stmt {
                    self.items.push(item);
                }
            }
        }
        self.branch(body)
    }

    /// What must come before the checked copy: the items, the tree as `__WYCL_TREE`, and the slots.
    pub(crate) fn preamble(
        &self,
        parameters: &[TokenStream],
        result: usize,
        body: &Node,
        span: Span,
    ) -> TokenStream {
        let Self { root, items, numbers, .. } = self;
        let slots = self.slots.iter().filter(|_| self.mode != Mode::Formula);
        let (file, line) = (quote_spanned!(span=> ::core::file!()), line(span));
        quote! {
            use #root::{self as __wycl, Owner as _};
            #(#items)*
            static __WYCL_TREE: #root::tree::Function = {
                use #root::tree::{Arm, Expr as E, Function, Op, Parameter, Pattern as P};
                use ::core::option::Option::{None, Some};
                Function {
                    file: #file,
                    line: #line,
                    locals: #numbers,
                    parameters: &[#(#parameters),*],
                    result: #result,
                    body: #body,
                }
            };
            #(let #slots = ::core::marker::PhantomData;)*
        }
    }

    pub(crate) fn entries(&self) -> TokenStream {
        let entries = &self.entries;
        quote!([#(#entries),*])
    }
}
