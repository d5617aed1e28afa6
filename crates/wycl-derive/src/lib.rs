//! `#[derive(Element)]` for wycl. Depend on the `wycl` crate, which re-exports it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Member, Path, Result, parse_macro_input, parse_quote};

/// Lets buffers hold a struct, and declares a WGSL struct with the same name and fields.
///
/// Every field must be an element. The fields of a tuple struct are `_0`, `_1`… in WGSL, and a name that WGSL
/// reserves gets a `_` at its end there. If you import wycl under another name, say so with `#[wycl(crate = path)]`.
#[proc_macro_derive(Element, attributes(wycl))]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let wycl = crate_path(&input)?;
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        Data::Enum(_) => return Ok(refuse_enum(&wycl, &input)),
        _ => return Err(Error::new(input.ident.span(), "an element is a struct with fields")),
    };

    let (mut describe, mut write, mut read) = (Vec::new(), Vec::new(), Vec::new());
    let (mut members, mut push) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let (name, ty) = (shader_name(&member, fields)?, &field.ty);
        // The field's span makes the compiler point at a type that is no element.
        let element = quote_spanned!(ty.span()=> <#ty as #wycl::Element>);
        let offset = quote!(::core::mem::offset_of!(Self, #member));
        describe.push(quote! {
            #wycl::__derive::Field {
                name: #name,
                offset: #offset as u32,
                element: #element::element_type(),
            }
        });
        write.push(quote!(#element::write_bytes(&self.#member, &mut bytes[#offset..]);));
        read.push(quote!(#member: #element::read_bytes(&bytes[#offset..])));
        let value = quote_spanned!(ty.span()=> <#ty as #wycl::__derive::Value>);
        members.push(quote!((#name, #offset, #value::value_type())));
        push.push(quote!(#value::push_scalars(&self.#member, bits);));
    }

    // Generic code for the device holds it whatever its parameters are, and only a buffer needs elements.
    let mut held = input.generics.clone();
    held.type_params_mut().for_each(|own| own.bounds.push(parse_quote!(#wycl::__derive::Value)));
    if held.type_params().next().is_some() {
        let types = fields.iter().map(|field| &field.ty);
        let bounds =
            types.map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #wycl::__derive::Value) });
        held.make_where_clause().predicates.extend(bounds);
    }
    let (held_parameters, _, held_bounds) = held.split_for_impl();
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#wycl::Element));
    }
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let (ident, name) = (&input.ident, input.ident.unraw().to_string());
    Ok(quote! {
        impl #parameters #wycl::__derive::Sealed for #ident #arguments #bounds {}

        impl #held_parameters #wycl::__derive::Value for #ident #arguments #held_bounds {
            type Form = #wycl::__derive::Owned;

            fn value_type() -> #wycl::__derive::ValueType {
                let size = ::core::mem::size_of::<Self>();
                #wycl::__derive::ValueType::structure(#name, size, ::std::vec![#(#members),*])
            }

            fn push_scalars(&self, bits: &mut ::std::vec::Vec<u64>) {
                #(#push)*
            }
        }

        impl #parameters #wycl::Element for #ident #arguments #bounds {
            fn element_type() -> #wycl::__derive::ElementType {
                let size = ::core::mem::size_of::<Self>();
                #wycl::__derive::ElementType::structure(#name, size, ::std::vec![#(#describe),*])
            }

            fn write_bytes(&self, bytes: &mut [u8]) {
                #(#write)*
            }

            fn read_bytes(bytes: &[u8]) -> Self {
                Self { #(#read),* }
            }

            fn as_bytes(values: &[Self]) -> ::core::option::Option<&[u8]> {
                use #wycl::__derive::{NotPod as _, ViaPod as _};
                (&#wycl::__derive::PodProbe::<Self>(::core::marker::PhantomData)).bytes_of(values)
            }
        }
    })
}

/// The error, with impls that keep each use of the enum from being another.
fn refuse_enum(wycl: &Path, DeriveInput { ident, generics, .. }: &DeriveInput) -> TokenStream {
    let cause = "an enum cannot be an element, since a buffer may hold bytes that are none of its variants; \
                 store a `u8`, and convert that in a function that is marked `#[wycl::device]`";
    let error = Error::new(ident.span(), cause).into_compile_error();
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #error
        impl #parameters #wycl::__derive::Sealed for #ident #arguments #bounds {}

        impl #parameters #wycl::__derive::Value for #ident #arguments #bounds {
            type Form = #wycl::__derive::Owned;
            fn value_type() -> #wycl::__derive::ValueType { ::core::unreachable!() }
            fn push_scalars(&self, _: &mut ::std::vec::Vec<u64>) {}
        }

        impl #parameters #wycl::Element for #ident #arguments #bounds {
            fn element_type() -> #wycl::__derive::ElementType { ::core::unreachable!() }
            fn write_bytes(&self, _: &mut [u8]) {}
            fn read_bytes(_: &[u8]) -> Self { ::core::unreachable!() }
        }
    }
}

/// Where the runtime is found. Refuses `repr(packed)` on the way through the attributes.
fn crate_path(input: &DeriveInput) -> Result<Path> {
    let mut path = parse_quote!(::wycl);
    for attribute in &input.attrs {
        if attribute.path().is_ident("wycl") {
            attribute.parse_nested_meta(|meta| {
                if !meta.path.is_ident("crate") {
                    return Err(meta.error("expected `crate = path`"));
                }
                path = meta.value()?.parse()?;
                Ok(())
            })?;
        } else if attribute.path().is_ident("repr")
            && attribute.meta.require_list()?.tokens.to_string().contains("packed")
        {
            return Err(Error::new_spanned(attribute, "shaders cannot read misaligned fields"));
        }
    }
    Ok(path)
}

fn shader_name(member: &Member, all: &Fields) -> Result<String> {
    let name = match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => format!("_{}", index.index),
    };
    if !wycl_shaders::is_reserved(&name) {
        return Ok(name);
    }
    let other = format!("{name}_");
    if wycl_shaders::is_reserved(&other)
        || all.iter().flat_map(|field| &field.ident).any(|own| *own == other)
    {
        return Err(Error::new(member.span(), format!("WGSL reserves `{name}`: rename the field")));
    }
    Ok(other)
}

#[cfg(test)]
mod tests {
    #[test]
    fn refusals_name_their_cause() {
        for (item, cause) in [
            ("struct Nothing;", "a struct with fields"),
            ("#[repr(C, packed(2))] struct Tight(u8, u32);", "misaligned"),
            ("struct Edge { target: u32, target_: u32 }", "WGSL reserves `target`"),
            ("#[wycl(krate = gpu)] struct One(u32);", "expected `crate = path`"),
        ] {
            let error = super::expand(syn::parse_str(item).unwrap()).unwrap_err().to_string();
            assert!(error.contains(cause), "{item}: {error}");
        }
    }
}
