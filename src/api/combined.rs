//! A body whose fields are those of several types, each of which refuses the fields that it does not know.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::{Object, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::crawl::CrawlOptions;
use crate::jobs::ScrapeRequest;
use crate::json::convert;
use crate::sessions::SessionOptions;

fn object_of<T: PartialSchema>() -> Object {
    match T::schema() {
        RefOr::T(Schema::Object(object)) => object,
        _ => Object::new(),
    }
}

fn take<T: PartialSchema + DeserializeOwned>(fields: &mut Map<String, Value>) -> crate::error::Result<T> {
    convert(object_of::<T>().properties.keys().filter_map(|name| fields.shift_remove_entry(name)).collect())
}

/// The first part has the fields that no later one knows.
macro_rules! combined {
    ($name:ident { $first:ident: $own:ty, $($field:ident: $part:ty),* }) => {
        pub struct $name {
            pub $first: $own,
            $(pub $field: $part),*
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                let mut fields = Map::deserialize(source)?;
                $(let $field = take(&mut fields).map_err(serde::de::Error::custom)?;)*
                Ok(Self { $first: convert(fields.into()).map_err(serde::de::Error::custom)?, $($field),* })
            }
        }

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                let mut all = object_of::<$own>();
                $(all.properties.extend(object_of::<$part>().properties);)*
                all.into()
            }
        }

        impl ToSchema for $name {
            fn name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                <$own>::schemas(schemas);
                $(<$part>::schemas(schemas);)*
            }
        }
    };
}

combined!(NewScrape { scrape: ScrapeRequest, session: SessionOptions });
combined!(NewCrawl { crawl: CrawlOptions, scrape: ScrapeRequest, session: SessionOptions });
