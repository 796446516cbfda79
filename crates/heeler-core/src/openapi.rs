//! The API's OpenAPI document, made from the types of its routes.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::api::{self, Route};
use crate::refusal::Refusal;

const JSON: &str = "application/json";

pub(crate) struct Document {
    schemas: SchemaGenerator,
    paths: Map<String, Value>,
}

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    let mut document = Document { schemas: settings.into_generator(), paths: Map::new() };
    api::describe_routes(&mut document);
    json!({
        "openapi": "3.1.0",
        "info": { "title": "heeler", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": document.paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": document.schemas.take_definitions(true),
        },
    })
}

impl Document {
    pub fn add<R: Route>(&mut self) {
        let (reply, kind) = if R::NAME.ends_with(".watch") {
            ("Server-sent events, each with this as its data", "text/event-stream")
        } else {
            ("Done", JSON)
        };
        // No body is an empty object.
        let required = serde_json::from_str::<R>("{}").is_err();
        let mut operation = json!({
            "operationId": R::NAME,
            "requestBody": { "required": required, "content": self.content::<R>(JSON) },
            "responses": {
                "200": { "description": reply, "content": self.content::<R::Reply>(kind) },
                "default": { "description": "Refused", "content": self.content::<Refusal>(JSON) },
            },
        });
        if R::NAME == api::UseLink::NAME {
            operation["security"] = json!([]);
            operation["parameters"] = json!([{ "name": "Origin", "in": "header", "required": true, "schema": { "type": "string" } }]);
        }
        self.paths.insert(format!("/api/{}", R::NAME), json!({ "post": operation }));
    }

    fn content<T: JsonSchema>(&mut self, kind: &str) -> Value {
        json!({ kind: { "schema": self.schemas.subschema_for::<T>() } })
    }
}
