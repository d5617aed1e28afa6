//! Expands `formulas!`, which `wycl-device` explains.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat, Result, ReturnType, Token, parse_quote};

use crate::hiding::takes_self;
use crate::translator::{Mode, Translator, name_number};

pub(crate) fn expand(input: ParseStream<'_>) -> Result<TokenStream> {
    let (table, _) = (input.parse::<Ident>()?, input.parse::<Token![for]>()?);
    let families = Vec::from_iter(Punctuated::<Ident, Token![,]>::parse_separated_nonempty(input)?);
    input.parse::<Token![;]>()?;
    let (root, mut formulas, mut impls) = (parse_quote!(crate::__device), Vec::new(), Vec::new());
    while !input.is_empty() {
        let (is_public, _) =
            (input.parse::<Option<Token![pub]>>()?.is_some(), input.parse::<Token![fn]>()?);
        let (name, list) = (input.parse::<Ident>()?, input.parse::<proc_macro2::Group>()?.stream());
        let mut list = syn::parse::Parser::parse2(
            |list: ParseStream<'_>| list.parse_terminated(Pat::parse_single, Token![,]),
            list,
        )?;
        let receiver = match list.first() {
            Some(Pat::Reference(own)) if own.mutability.is_some() => quote!(Changed),
            Some(Pat::Reference(_)) => quote!(InPlace),
            _ => quote!(Copied),
        };
        let is_lent = match list.first_mut() {
            Some(Pat::Reference(own)) => Some(own.mutability.is_some()),
            Some(Pat::Ident(own)) => own.by_ref.take().map(|_| own.mutability.take().is_some()),
            _ => None,
        };
        // The standard library gives references these methods too, and the device has them.
        let is_of_references = name == "into_iter"
            || families[0] == "Signed" && ["min", "max", "clamp"].iter().any(|own| name == own);
        let takes_self = takes_self(&root, &name, is_lent);
        let hideable = families.iter().filter(|_| is_public && !is_of_references);
        impls.extend(
            hideable.map(|family| quote!(impl #takes_self for crate::methods::family::#family {})),
        );
        let (bound, own) = match &input.parse::<ReturnType>()? {
            ReturnType::Default => (quote!(), quote!(None)),
            ReturnType::Type(_, ty)
                if let syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = &**ty =>
            {
                (quote!(#root::#bounds), quote!(Some(O::value_type)))
            }
            ReturnType::Type(_, bound) => (quote!(#root::#bound), quote!(None)),
        };
        let mut shapes = Vec::new();
        if input.parse::<Option<Token![where]>>()?.is_some() {
            shapes.extend(Punctuated::<Ident, Token![+]>::parse_separated_nonempty(input)?);
        }
        let number = name_number(&name);
        impls.extend(families.iter().filter(|_| is_public).map(|family| {
            quote!(impl<O: #bound, T: #(crate::methods::shape::#shapes +)*> crate::methods::Has<#number, O, T> for crate::methods::family::#family {
                const OWN: Option<fn() -> #root::ValueType> = #own;
            })
        }));
        let definition = if input.parse::<Option<Token![;]>>()?.is_some() {
            quote!(None)
        } else {
            let (mut translator, mut parameters) =
                (Translator::new(&root, Mode::Formula), Vec::new());
            let own = translator.entry(quote!(__wycl::Entry::Own));
            for pattern in list {
                let (mut pattern, is_mutable) = match pattern {
                    Pat::Reference(place) => (*place.pat, true),
                    other => (other, false),
                };
                let pattern = translator.pattern(&mut pattern, false)?;
                parameters.push(
                    quote!(Parameter { pattern: #pattern, ty: #own, is_reference: #is_mutable, is_mutable: #is_mutable }),
                );
            }
            let mut body = Expr::Block(input.parse()?);
            let tree = translator.body(&mut body)?;
            let (preamble, entries) =
                (translator.preamble(&parameters, own, &tree, body.span()), translator.entries());
            quote!(Some(|| { #preamble __wycl::Definition { tree: &__WYCL_TREE, entries: Vec::from(#entries) } }))
        };
        let name = name.unraw().to_string();
        formulas.push(quote!(crate::formulas::Formula { name: #name, taken: crate::formulas::Taken::#receiver, definition: #definition }));
    }
    Ok(quote! {
        #(#impls)*
        #[allow(unused_imports, clippy::all)]
        pub(super) static #table: crate::formulas::Formulas = (&[#(crate::methods::Family::#families),*], &[#(#formulas),*]);
    })
}
