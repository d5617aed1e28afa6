//! Expands `#[device]` on a function or an `impl`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, FnArg, GenericArgument, GenericParam, Generics, Ident, ImplItem,
    ItemFn, ItemImpl, Path, PathArguments, PathSegment, Result, ReturnType, Signature, Type,
    TypeParamBound, WherePredicate, parse_quote,
};

use crate::expressions::SELF;
use crate::hiding::{is_of_trait, takes_self};
use crate::translator::{Mode, Translator, name_number, refuse};

const OPERATORS: [&str; 13] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not",
    "From",
];

/// The attributes of generated code: the conditions of the original, and no lints, since that gets those.
fn attributes(original: &[Attribute]) -> TokenStream {
    let conditions = original.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)* #[doc(hidden)] #[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery)])
}

fn result_of(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// The trait by which the device finds the operator `bound` of `own`, if that is one of Rust's.
fn device_operator(root: &Path, bound: &PathSegment, own: &Type) -> Option<TokenStream> {
    let other = match &bound.arguments {
        PathArguments::AngleBracketed(list)
            if let Some(GenericArgument::Type(other)) = list.args.first() =>
        {
            other
        }
        _ => own,
    };
    let (name, text) = (&bound.ident, bound.ident.to_string());
    if OPERATORS.contains(&text.trim_end_matches("Assign")) {
        return Some(quote!(#root::Operates<#root::operators::#name, #other>));
    }
    matches!(&*text, "PartialEq" | "PartialOrd")
        .then(|| quote!(#root::Compares<#root::operators::#name, #other>))
}

/// `generics`, where each type is one that the device can hold, and has there the operators that its bounds name.
fn for_device(root: &Path, generics: &Generics) -> Generics {
    let own = generics.type_params().map(|own| {
        let name = &own.ident;
        (parse_quote!(#name), &own.bounds)
    });
    let stated = generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(
        |predicate| {
            let WherePredicate::Type(predicate) = predicate else { return None };
            predicate.lifetimes.is_none().then(|| (predicate.bounded_ty.clone(), &predicate.bounds))
        },
    );
    let mut added = Vec::<WherePredicate>::new();
    for (ty, bounds) in own.chain(stated) {
        for bound in bounds {
            let TypeParamBound::Trait(bound) = bound else { continue };
            let Some(last) = bound.path.segments.last() else { continue };
            let implied: Vec<PathSegment> = match &*last.ident.to_string() {
                "Eq" => vec![parse_quote!(PartialEq)],
                "Ord" => vec![parse_quote!(PartialEq), parse_quote!(PartialOrd)],
                "PartialOrd" => {
                    vec![PathSegment { ident: format_ident!("PartialEq"), ..last.clone() }]
                }
                _ => vec![],
            };
            let operators =
                implied.iter().chain([last]).filter_map(|bound| device_operator(root, bound, &ty));
            added.extend(
                operators.map(|operator| -> WherePredicate { parse_quote!(#ty: #operator) }),
            );
            for method in ["min", "max", "clamp"].iter().filter(|_| last.ident == "Ord") {
                let number = name_number(&format_ident!("{method}"));
                added.push(parse_quote!(#ty: #root::HasMethod<#number, #ty>));
            }
        }
    }
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|own| {
        own.bounds
            .extend::<[TypeParamBound; 2]>([parse_quote!(#root::Value), parse_quote!('static)])
    });
    generics.make_where_clause().predicates.extend(added);
    generics
}

/// The expression for a function's entry. A mistake takes its place, so that callers have no error of their own.
fn entry(mut translator: Translator<'_>, signature: &Signature, block: &Block) -> TokenStream {
    let mut define = || -> Result<TokenStream> {
        if signature.asyncness.is_some() || signature.unsafety.is_some() {
            return refuse(signature, "a function on a GPU cannot be `async` or `unsafe`");
        }
        let (mut parameters, mut inputs) = (Vec::new(), Vec::new());
        for input in &signature.inputs {
            let (mut pattern, ty) = match input {
                FnArg::Typed(typed) => ((*typed.pat).clone(), &typed.ty),
                FnArg::Receiver(own) => {
                    let name = Ident::new(SELF, own.self_token.span);
                    let mutability = own.mutability.filter(|_| own.reference.is_none());
                    (parse_quote!(#mutability #name), &own.ty)
                }
            };
            parameters.push(translator.parameter(&mut pattern, ty)?);
            inputs.push(quote!(#pattern: #ty));
        }
        let (mut body, result) = (
            Expr::from(syn::ExprBlock { attrs: vec![], label: None, block: block.clone() }),
            result_of(signature),
        );
        let (result_entry, tree) = (translator.named_type(&result), translator.body(&mut body)?);
        let preamble =
            translator.preamble(&parameters, result_entry, &tree, signature.ident.span());
        let (root, entries) = (translator.root, translator.entries());
        Ok(quote! {
            #root::Entry::Function(|| {
                #preamble
                // As parameters, they could not lend their lifetimes to the result.
                let _ = || -> #result { #(let #inputs = __wycl::conjured();)* #body };
                __wycl::Definition { tree: &__WYCL_TREE, entries: ::std::vec::Vec::from(#entries) }
            })
        })
    };
    define().unwrap_or_else(syn::Error::into_compile_error)
}

/// A type of the function's name, whose `link` takes the slot of a call's signature and what that call names. An
/// unmarked function can hide this one and leave the type in sight, so `link` compares the two.
pub(crate) fn expand_function(
    root: &Path,
    ItemFn { attrs, vis, sig, block }: ItemFn,
) -> TokenStream {
    let (name, attributes, generics) =
        (&sig.ident, attributes(&attrs), for_device(root, &sig.generics));
    let mut translator = Translator::new(root, Mode::Function);
    translator.own_name = Some(name.clone());
    let (entry, output, bounds) =
        (entry(translator, &sig, &block), &sig.output, &generics.where_clause);
    let types = Vec::from_iter(
        sig.inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(own) = input { Some(&own.ty) } else { None }),
    );
    let parameters = Vec::from_iter(sig.generics.params.iter().filter_map(|own| match own {
        GenericParam::Type(own) => Some(&own.ident),
        GenericParam::Const(own) => Some(&own.ident),
        GenericParam::Lifetime(_) => None,
    }));
    // Rust infers the generic parameters from the signature.
    let (signature, function) = if parameters.is_empty() {
        (quote!(impl Sized), quote!(Sized))
    } else {
        let result = result_of(&sig);
        (quote!((#result, #(#types,)*)), quote!(Fn(#(#types),*) #output))
    };
    quote! {
        #attributes
        #vis struct #name {}

        #attributes
        impl #name {
            #vis fn link #generics(_: ::core::marker::PhantomData<#signature>, __wycl_called: impl 'static + #function) -> #root::Entry #bounds {
                #root::unless_hidden(__wycl_called, #name::<#(#parameters),*>, #entry)
            }
        }
    }
}

/// Spells out `Self::Output` and the like, which mean nothing in the `impl` of another trait.
struct AssociatedTypes(Vec<(Ident, Type)>);

impl VisitMut for AssociatedTypes {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(own) = ty
            && let [first, second] = Vec::from_iter(&own.path.segments)[..]
            && first.ident == "Self"
            && let Some((_, meant)) = self.0.iter().find(|(name, _)| *name == second.ident)
        {
            *ty = meant.clone();
            return;
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

/// The device finds a function by its name alone. This compiles only if no inherent one has that too.
fn is_unhidden(root: &Path, own: &Type, of_trait: &Path, signature: &Signature) -> TokenStream {
    match signature.inputs.first() {
        Some(FnArg::Typed(from))
            if of_trait.segments.last().is_some_and(|last| last.ident == "From") =>
        {
            let from = if let Type::Reference(lent) = &*from.ty { &lent.elem } else { &from.ty };
            let into = Ident::new("into", signature.ident.span());
            is_of_trait(root, from, &parse_quote!(::core::convert::Into<#from>), &into)
        }
        _ if device_operator(root, &of_trait.segments[of_trait.segments.len() - 1], own)
            .is_some() =>
        {
            quote!()
        }
        _ => is_of_trait(root, own, of_trait, &signature.ident),
    }
}

/// For each function, an `impl` of the trait by which calls find it.
pub(crate) fn expand_impl(root: &Path, mut block: ItemImpl) -> TokenStream {
    let types = block.items.iter().filter_map(|item| {
        if let ImplItem::Type(own) = item {
            Some((own.ident.clone(), own.ty.clone()))
        } else {
            None
        }
    });
    AssociatedTypes(types.collect()).visit_item_impl_mut(&mut block);
    let (own, generics) = (&block.self_ty, for_device(root, &block.generics));
    let of_trait = block.trait_.as_ref().map(|(_, path, _)| path);
    let operator = of_trait.and_then(|path| device_operator(root, path.segments.last()?, own));
    let mut expansion = TokenStream::new();
    for item in &block.items {
        let ImplItem::Fn(function) = item else { continue };
        let (signature, name) = (&function.sig, &function.sig.ident);
        let is_generic =
            signature.generics.params.iter().any(|own| !matches!(own, GenericParam::Lifetime(_)));
        let refusal = if is_generic {
            Some(
                "a method on a GPU cannot have generic parameters; put them on the `impl`, or write a free function",
            )
        } else if operator.is_some() && ["ne", "lt", "le", "gt", "ge"].iter().any(|own| name == own)
        {
            Some("on a GPU, comparisons come from `eq` and `partial_cmp`, so leave this method out")
        } else {
            None
        };
        if let Some(message) = refusal {
            expansion.extend(syn::Error::new(name.span(), message).into_compile_error());
            continue;
        }
        let entry = entry(Translator::new(root, Mode::Function), signature, &function.block);
        let (number, result) = (name_number(name), result_of(signature));
        let found_by =
            operator.clone().unwrap_or_else(|| quote!(#root::HasMethod<#number, #result>));
        let is_unhidden = of_trait.map(|of_trait| is_unhidden(root, own, of_trait, signature));
        let attributes = attributes(&[&block.attrs[..], &function.attrs].concat());
        let mut generics = generics.clone();
        generics.params.extend(signature.generics.params.iter().cloned());
        let (parameters, _, bounds) = generics.split_for_impl();
        expansion.extend(quote! {
            #attributes
            #[diagnostic::do_not_recommend]
            impl #parameters #found_by for #own #bounds {
                fn entry() -> #root::Entry {
                    #is_unhidden
                    #entry
                }
            }
        });
        if let Some(receiver) = signature.receiver().filter(|_| operator.is_none()) {
            let is_lent = if let Type::Reference(lent) = &*receiver.ty {
                Some(lent.mutability.is_some())
            } else {
                None
            };
            let takes_self = takes_self(root, name, is_lent);
            expansion.extend(quote!(#attributes impl #parameters #takes_self for #own #bounds {}));
        }
    }
    expansion
}
