//! Finding JSON in a reply that wraps it in prose, a code fence or reasoning.

use serde_json::{Map, Value};

/// Each failed start is read to its end, so their number is limited.
const MOST_STARTS: usize = 200;

/// The outermost JSON objects in `text`, in order, leaving out any in a `<think>` block.
pub fn json_objects(text: &str) -> Vec<Map<String, Value>> {
    let text = crate::text::repair_json(text);
    let thought = text.split_once("</think>").filter(|_| !text.trim_start().starts_with('{'));
    let (mut rest, mut found) = (thought.map_or(&*text, |(_, after)| after), Vec::new());
    for _ in 0..MOST_STARTS {
        let Some(start) = rest.find('{') else { break };
        let mut stream = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let object = stream.next().and_then(Result::ok);
        rest = &rest[start + if object.is_some() { stream.byte_offset() } else { 1 }..];
        found.extend(object);
    }
    found
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use serde_json::json;

    #[test]
    fn an_object_is_found_whole_in_any_wrapping() {
        let mut random = StdRng::seed_from_u64(7);
        let noise = ["Sure! ", "```json\n", "\n```", "{ oops ", "} ", "é", "{{vault.password}} "];
        let mut scraps = |count| (0..count).map(|_| noise[random.random_range(0..noise.len())]).collect::<String>();
        for _ in 0..500 {
            let object = json!({"actions": [{"value": scraps(3)}]});
            let found = super::json_objects(&format!("<think>{{\"a\":1}}</think>{}x{object}{}", scraps(4), scraps(4)));
            assert_eq!(
                found.into_iter().filter(|found| !found.is_empty()).collect::<Vec<_>>(),
                [object.as_object().unwrap().clone()]
            );
        }
    }
}
