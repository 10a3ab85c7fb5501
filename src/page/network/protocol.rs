//! GraphQL and JSON-RPC, which send everything by POST to one address and report errors with status 200.

use apollo_parser::Parser;
use apollo_parser::cst::{Definition, OperationDefinition, Selection};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::text::{clip, one_line};

const MOST_TOKENS: usize = 100_000;
const DEEPEST: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub struct Operation {
    /// The top fields of a GraphQL document, the name of a persisted one, or a JSON-RPC method.
    pub name: String,
    pub is_query: bool,
}

/// Any other key, or one given twice, could make a server read the request in another way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GraphQl {
    query: Option<String>,
    operation_name: Option<String>,
    #[serde(rename = "variables")]
    _variables: Option<IgnoredAny>,
    extensions: Option<Value>,
}

#[derive(Deserialize)]
struct JsonRpc {
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    method: String,
}

fn operation_in(document: &str, chosen: Option<&str>) -> Option<Operation> {
    let tree = Parser::new(document).recursion_limit(DEEPEST).token_limit(MOST_TOKENS).parse();
    let mut operations: Vec<OperationDefinition> = Vec::new();
    for definition in tree.document().definitions() {
        match definition {
            Definition::OperationDefinition(operation) => operations.push(operation),
            Definition::FragmentDefinition(_) => {}
            _ => return None,
        }
    }
    let is_chosen = |operation: &OperationDefinition| operation.name().is_some_and(|name| chosen == Some(&name.text()));
    if operations.iter().any(is_chosen) {
        operations.retain(is_chosen);
    }
    let top = operations.iter().filter_map(OperationDefinition::selection_set).flat_map(|set| set.selections());
    let name = |selection| match selection {
        Selection::Field(field) => field.name().map(|name| name.text().to_string()),
        // A fragment may hold any field, so it must not pass for one.
        _ => Some(format!("...{}", chosen.unwrap_or_default())),
    };
    let names: Vec<String> = top.filter_map(name).collect();
    let mutates = |operation: &OperationDefinition| operation.operation_type()?.mutation_token();
    (tree.errors().len() == 0 && !operations.is_empty())
        .then(|| Operation { name: names.join(","), is_query: operations.iter().all(|one| mutates(one).is_none()) })
}

/// Servers also take a document, or the choice among its operations, from the address.
fn has_only_labels(url: &str, chosen: Option<&str>) -> bool {
    let mut in_address = url::form_urlencoded::parse(url.split_once('?').unwrap_or_default().1.as_bytes());
    in_address.all(|(name, value)| {
        Some(&*value) == chosen || name != "operationName" && name != "_method" && !value.contains('{')
    })
}

fn one_operation(json: &str, url: &str) -> Option<Operation> {
    if let Ok(JsonRpc { method, .. }) = serde_json::from_str(json) {
        return Some(Operation { name: method, is_query: false });
    }
    let GraphQl { query, operation_name, extensions, .. } = serde_json::from_str(json).ok()?;
    let Some(document) = query else {
        extensions?.get("persistedQuery")?;
        return Some(Operation { name: operation_name?, is_query: false });
    };
    let operation = operation_in(&document, operation_name.as_deref())?;
    Some(Operation { is_query: operation.is_query && has_only_labels(url, operation_name.as_deref()), ..operation })
}

/// What a script's POST calls, if it follows one of the two protocols. A batch is a query if all of it is.
pub fn operation_of(url: &str, content_type: &str, body: &str) -> Option<Operation> {
    // A server reads such a body as a form, whatever it looks like.
    if ["form", "multipart"].iter().any(|kind| content_type.to_lowercase().contains(kind)) {
        return None;
    }
    let operations: Vec<Operation> = match serde_json::from_str::<Vec<&serde_json::value::RawValue>>(body) {
        Ok(batch) => batch.iter().map(|one| one_operation(one.get(), url)).collect::<Option<_>>()?,
        Err(_) if content_type.starts_with("application/graphql") && !body.contains("\"query\"") => {
            vec![operation_in(body, None).filter(|_| has_only_labels(url, None))?]
        }
        Err(_) => vec![one_operation(body, url)?],
    };
    let is_query = operations.iter().all(|operation| operation.is_query);
    let telling = operations.iter().filter(|operation| operation.is_query == is_query);
    let mut names: Vec<&str> = telling.map(|operation| &*operation.name).collect();
    names.dedup();
    (!names.is_empty()).then(|| Operation { name: clip(&one_line(&names.join(",")), 500), is_query })
}

/// The error in an answer that says that its operation, or one of a batch, was not carried out.
pub fn refusal_in(answer: &Value) -> Option<String> {
    if let Some(batch) = answer.as_array() {
        let errors: Vec<String> = batch.iter().filter_map(refusal_in).collect();
        let are_all_unknown = errors.len() == batch.len() && errors.iter().all(|error| error == UNKNOWN_HASH);
        return errors.into_iter().find(|error| are_all_unknown || error != UNKNOWN_HASH);
    }
    let is_graphql = answer.as_object()?.keys().all(|key| matches!(&**key, "data" | "errors" | "extensions"));
    // An error deep in a result leaves the mutation itself done.
    let is_undone =
        answer["data"].is_null() || answer["data"].as_object().is_some_and(|top| top.values().any(Value::is_null));
    let error = match answer.get("jsonrpc") {
        Some(_) => answer.get("error").filter(|error| !error.is_null())?,
        None => answer["errors"].get(0).filter(|_| is_graphql && is_undone)?,
    };
    Some(error["message"].as_str().map_or_else(|| error.to_string(), Into::into))
}

/// What Apollo's protocol answers to a hash that it does not know. The client then sends the document.
pub const UNKNOWN_HASH: &str = "PersistedQueryNotFound";

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_can_be_nothing_but_a_query_is_one() {
        let both = "query List { items { id } } mutation Drop { gone: drop(id: 1) }";
        for (address, body, expected) in [
            (
                "/",
                json!({"query": "{ items(q: \"mutation {\") { id } } # mutation"}).to_string(),
                Some(("items", true)),
            ),
            ("/?op=List", json!({"query": both, "operationName": "List"}).to_string(), Some(("items", true))),
            ("/", json!({"query": both, "operationName": "Drop"}).to_string(), Some(("drop", false))),
            ("/", json!({"query": both}).to_string(), Some(("items,drop", false))),
            (
                "/?operationName=Drop",
                json!({"query": both, "operationName": "List"}).to_string(),
                Some(("items", false)),
            ),
            ("/?query=mutation%7Bdrop%7D", json!({"query": "{a}"}).to_string(), Some(("a", false))),
            ("/", json!([{"query": "{a}"}, {"query": "mutation {b}"}]).to_string(), Some(("b", false))),
            ("/", json!({"operationName": "A", "extensions": {"persistedQuery": {}}}).to_string(), Some(("A", false))),
            ("/", json!({"jsonrpc": "2.0", "method": "list"}).to_string(), Some(("list", false))),
            ("/", r#"{"query": "mutation {b}", "query": "{a}"}"#.into(), None),
            ("/", json!({"query": "{a}", "amount": 5}).to_string(), None),
            ("/", json!({"query": "DELETE FROM users"}).to_string(), None),
            ("/", json!({"query": "{a".repeat(50_000)}).to_string(), None),
            ("/", json!({"query": "mutation { a ...F } fragment F on M { b }"}).to_string(), Some(("a,...", false))),
            ("/", "[]".into(), None),
        ] {
            let found = operation_of(address, "application/json", &body);
            assert_eq!(found.as_ref().map(|found| (&*found.name, found.is_query)), expected, "{address} {body:.80}");
        }
        let in_form = r#"{"query": "{a}", "variables": "&action=delete&"}"#;
        assert_eq!(operation_of("/", "Application/X-WWW-Form-Urlencoded", in_form), None);
    }

    #[test]
    fn an_answer_is_a_refusal_if_its_operation_gave_nothing() {
        let errors = json!([{"message": "no"}]);
        for (answer, is_refusal) in [
            (json!({"errors": errors}), true),
            (json!([{"data": {"a": 1}}, {"data": {"save": null}, "errors": errors}]), true),
            (json!({"jsonrpc": "2.0", "error": errors[0]}), true),
            (json!({"data": {"save": {"author": null}}, "errors": errors}), false),
            (json!({"data": null, "errors": []}), false),
            (json!({"imported": 9, "errors": errors}), false),
        ] {
            assert_eq!(refusal_in(&answer).as_deref(), is_refusal.then_some("no"), "{answer}");
        }
    }
}
