//! A message on its way to a persona.

use serde::Deserialize;
use utoipa::ToSchema;

/// A mail or text from a forwarding provider, as JSON or as a form. Other fields are ignored.
#[derive(Clone, Deserialize, ToSchema)]
pub struct InboundMessage {
    /// A persona's phone number, or a list of email addresses. Each persona among them gets the message.
    #[serde(alias = "To")]
    pub to: String,
    #[serde(alias = "From")]
    pub from: Option<String>,
    #[serde(alias = "Subject")]
    pub subject: Option<String>,
    #[serde(alias = "Body", alias = "TextBody")]
    pub text: Option<String>,
    #[serde(alias = "HtmlBody")]
    pub html: Option<String>,
    /// The provider's id. A message that is delivered twice is kept once.
    #[serde(alias = "MessageSid", alias = "MessageID")]
    pub id: Option<String>,
}
