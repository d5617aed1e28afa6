//! Expands `#[device]` on a struct or an enum.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Path, Result, Token, parse_quote};

use crate::expressions::field_name;
use crate::translator::refuse;

pub(crate) fn expand(root: &Path, item: DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        let paths = attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        derived
            .extend(paths.iter().filter_map(|path| Some(path.segments.last()?.ident.to_string())));
    }
    let is_derived = |name: &str| derived.iter().any(|own| own == name);
    let (name, mut fields) = (&item.ident, Vec::new());
    let (value_type, push_scalars) = match &item.data {
        Data::Struct(own) if !own.fields.is_empty() => {
            let (mut members, mut push) = (Vec::new(), Vec::new());
            for (field, member) in own.fields.iter().zip(own.fields.members()) {
                // With this start it is no word that WGSL reserves.
                let (label, ty) =
                    (format!("wycl_{}", field_name(&member)), fields.push_mut(&field.ty));
                let value = quote_spanned!(ty.span()=> <#ty as #root::Value>);
                members.push(quote!((#label, #value::value_type())));
                push.push(quote!(#root::Value::push_scalars(&self.#member, bits);));
            }
            let name = name.to_string();
            (quote!(#root::ValueType::loose(#name, ::std::vec![#(#members),*])), quote!(#(#push)*))
        }
        Data::Enum(own) if !own.variants.is_empty() => {
            if let Some(variant) =
                own.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit))
            {
                return refuse(
                    &variant.fields,
                    "an enum on a GPU cannot have fields; use a struct with such an enum in it",
                );
            }
            let variants = own.variants.iter().map(|variant| &variant.ident);
            let fits = quote!(#(#name::#variants as i32 as i128 == #name::#variants as i128)&&*);
            let value_type = quote! {
                const { ::core::assert!(#fits, "on a GPU, an enum's discriminants must fit an i32") };
                #root::ValueType::enumeration::<Self>()
            };
            (value_type, quote!(bits.push(*self as i32 as u64);))
        }
        _ => return refuse(name, "a type on a GPU needs a field or a variant"),
    };

    let mut expansion = TokenStream::new();
    if !is_derived("Element") {
        let mut generics = item.generics.clone();
        generics.type_params_mut().for_each(|own| own.bounds.push(parse_quote!(#root::Value)));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        expansion.extend(quote! {
            impl #parameters #root::Value for #name #arguments #bounds {
                type Form = #root::Owned;

                fn value_type() -> #root::ValueType {
                    #value_type
                }

                fn push_scalars(&self, bits: &mut ::std::vec::Vec<u64>) {
                    #push_scalars
                }
            }
        });
    }
    for comparison in ["PartialEq", "PartialOrd"].into_iter().filter(|name| is_derived(name)) {
        let (mut generics, comparison) = (item.generics.clone(), format_ident!("{comparison}"));
        let by_parts = quote!(#root::ComparedByParts<#root::operators::#comparison>);
        // With a lifetime, a bound that does not hold is an error only where the comparison is used.
        let bounds = fields
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> #ty: #by_parts) });
        generics.make_where_clause().predicates.extend(bounds);
        let (parameters, arguments, bounds) = generics.split_for_impl();
        expansion.extend(quote! {
            impl #parameters #by_parts for #name #arguments #bounds {
                type Like = Self;
            }
        });
    }
    Ok(expansion)
}
