//! What a column stands for, where the two databases share only integers, text and blobs.

use lorebase_document::Span;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::any::{AnyTypeInfo, AnyValueRef};
use sqlx::error::BoxDynError;
use sqlx::{Any, Decode, Type};

use super::sql::{from_json, rfc3339};

/// Text that holds JSON. `NULL` reads as `null`.
pub struct Json<T>(pub T);

impl<T> Type<Any> for Json<T> {
    fn type_info() -> AnyTypeInfo {
        <str as Type<Any>>::type_info()
    }
}

impl<T: DeserializeOwned> Decode<'_, Any> for Json<T> {
    fn decode(value: AnyValueRef<'_>) -> Result<Self, BoxDynError> {
        let text = <Option<&str> as Decode<Any>>::decode(value)?;
        Ok(Self(from_json(text.unwrap_or("null"))?))
    }
}

/// Lets a field of one of these types be read with `#[sqlx(try_from = "Json<…>")]`.
macro_rules! json_fields {
    ($($field:ty $([$item:ident])?),*) => {$(
        impl$(<$item>)? From<$crate::columns::Json<$field>> for $field {
            fn from(json: $crate::columns::Json<$field>) -> Self {
                json.0
            }
        }
    )*};
}
pub(super) use json_fields;

json_fields!(Option<T> [T], Vec<T> [T], Span, Value);

/// Stores an enum under the names that it has in JSON.
macro_rules! named_columns {
    ($($name:ty),*) => {$(
        impl sqlx::Type<sqlx::Any> for $name {
            fn type_info() -> sqlx::any::AnyTypeInfo {
                <str as sqlx::Type<sqlx::Any>>::type_info()
            }
        }

        impl sqlx::Encode<'_, sqlx::Any> for $name {
            fn encode_by_ref(
                &self,
                arguments: &mut <sqlx::Any as sqlx::Database>::ArgumentBuffer,
            ) -> Result<sqlx::encode::IsNull, sqlx::error::BoxDynError> {
                sqlx::Encode::<sqlx::Any>::encode($crate::sql::name_of(self), arguments)
            }
        }

        impl sqlx::Decode<'_, sqlx::Any> for $name {
            fn decode(value: sqlx::any::AnyValueRef<'_>) -> Result<Self, sqlx::error::BoxDynError> {
                let name = <&str as sqlx::Decode<sqlx::Any>>::decode(value)?;
                Ok($crate::sql::from_json(&format!("\"{name}\""))?)
            }
        }
    )*};
}
pub(super) use named_columns;

/// True unless it is 0 or `NULL`.
#[derive(Type)]
#[sqlx(transparent, no_pg_array)]
pub struct Flag(Option<i64>);

impl From<Flag> for bool {
    fn from(Flag(value): Flag) -> Self {
        value.is_some_and(|value| value != 0)
    }
}

/// Milliseconds since 1970, read as RFC 3339.
#[derive(Type)]
#[sqlx(transparent, no_pg_array)]
pub struct Time(Option<i64>);

impl From<Time> for Option<String> {
    fn from(Time(millis): Time) -> Self {
        millis.map(rfc3339)
    }
}

impl From<Time> for String {
    fn from(Time(millis): Time) -> Self {
        rfc3339(millis.unwrap_or_default())
    }
}
