//! What keeps an action from going ahead: the run's rules, a form already sent, and a person's approval.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::perform::Batch;
use super::{Agent, Source, Stage, Turn, Waiting};
use crate::error::{Error, Result};
use crate::page::{Action, Element, Foresight, Observation, Outcome, complaints};

fn amounts(observation: &Observation) -> Vec<&str> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\p{Sc}|\b[A-Z]{3}) ?[0-9][0-9.,]*|[0-9][0-9.,]* ?(?:\p{Sc}|[A-Z]{3}\b|[円元원]|kr\b|zł)")
            .unwrap()
    });
    AMOUNT.find_iter(&observation.text).map(|found| found.as_str()).collect()
}

/// Whether a button's name says that it buys, sends or deletes.
fn commits(name: &str) -> bool {
    static COMMITS: LazyLock<Regex> = LazyLock::new(|| {
        let opening = "buy|pay|purchase|order|place|book|reserve|donate|transfer|send|submit|post|publish|delete|remove|confirm|subscribe|unsubscribe|\
            acheter|payer|commander|réserver|envoyer|publier|supprimer|confirmer|valider|\
            comprar|pagar|reservar|enviar|publicar|eliminar|borrar|excluir|apagar|confirmar|\
            acquista|paga|ordina|prenota|invia|pubblica|elimina|conferma|\
            купить|оплатить|заказать|оформить|отправить|удалить|подтвердить";
        // German and Dutch put the verb last, and Chinese, Japanese and Korean need no space around it.
        let closing = "kaufen|bezahlen|bestellen|buchen|überweisen|senden|absenden|abschicken|löschen|entfernen|bestätigen|\
            kopen|betalen|verzenden|versturen|verwijderen|bevestigen";
        let anywhere = "購入|注文する|確定|送信|削除|购买|購買|支付|提交|发送|删除|刪除|구매|결제|주문하기|전송|삭제";
        Regex::new(&format!(r"(?i)^\W*(?:(?:yes|oui|s[íi]m?|да)\W+)?(?:{opening})\b|\b(?:{closing})\W*$|{anywhere}"))
            .unwrap()
    });
    COMMITS.is_match(name)
}

/// The last request that a script or function sent.
pub(super) struct Sent {
    /// `METHOD url`.
    request: String,
    control: Option<Element>,
    /// The page's address and headings then. The next step of a wizard has others.
    landmarks: Vec<String>,
}

fn landmarks(observation: &Observation) -> Vec<String> {
    let headings = observation.snapshot.lines().filter(|line| line.starts_with('#'));
    let words = headings.filter_map(|heading| heading.split("[ref=").next());
    words.chain([&*observation.url]).map(Into::into).collect()
}

impl Agent<'_> {
    pub(super) fn note_sent(&mut self, outcome: &Outcome) {
        if let Some(request) = outcome.effects.sent_requests.first().cloned() {
            let (control, landmarks) = (outcome.target.clone(), landmarks(&self.observation));
            self.last_sent = Some(Sent { request, control, landmarks });
        }
    }

    /// A model that takes over must not send again what the script sent last, unless the site turned it down.
    pub(super) async fn repeats_form(&self, action: &Action, source: Source) -> Option<Error> {
        let sent = self
            .last_sent
            .as_ref()
            .filter(|_| source == Source::Model && complaints(&self.observation.snapshot) == 0)?;
        let Foresight { pressed, post } = self.page.foresee(action).await;
        let controls = pressed.as_ref().zip(sent.control.as_ref());
        if controls.is_some_and(|(now, then)| now.role == "button" && then.role == "button" && now.name != then.name) {
            return None;
        }
        // What a page's script will send cannot be foreseen, so there it is the same press that counts.
        let around = landmarks(&self.observation);
        let same_press = controls.is_some_and(|(now, then)| (&now.role, &now.name) == (&then.role, &then.name))
            && sent.landmarks.iter().all(|landmark| around.contains(landmark));
        let repeats = same_press || post.is_some_and(|url| sent.request == format!("POST {url}"));
        let message = format!("the script already sent {}; look for its result, or ask a person", sent.request);
        repeats.then(|| Error::conflict("already_sent", message))
    }

    /// Why an action that the model did not flag needs approval all the same.
    pub(super) async fn looks_consequential(&self, action: &Action) -> Option<String> {
        let Foresight { pressed, post } = self.page.foresee(action).await;
        if let Some(url) = post {
            return Some(format!("this sends a form to {url}"));
        }
        let pressed = pressed?;
        (matches!(&*pressed.role, "button" | "clickable" | "menuitem") && commits(&pressed.name))
            .then(|| format!("this presses {}", pressed.label()))
    }

    pub(super) fn forbids(&self, action: &Action, source: Source) -> Option<Error> {
        let refuse = |message: &str| Some(Error::conflict("not_allowed", message));
        let guards_secrets = !self.page.redactor.is_empty() || !self.keyring.is_empty();
        match action {
            _ if source != Source::Model => None,
            Action::Evaluate { .. } if !self.task.allow_evaluate => refuse("this run does not allow evaluate"),
            Action::Evaluate { .. } if guards_secrets => {
                refuse("evaluate could read a secret, and is off in a session with a vault")
            }
            _ if guards_secrets && action.pastes() => refuse("pasting could carry a secret to another site; use fill"),
            _ => None,
        }
    }

    /// Waits for a person, and returns why the action must not go ahead, if it must not.
    pub(super) async fn seek_approval(
        &mut self,
        cause: String,
        action: &Action,
        batch: &mut Batch,
        turn: &mut Turn,
    ) -> Result<Option<Error>> {
        let actions: Vec<Value> = std::iter::once(action.to_json()).chain(batch.rest.iter().cloned()).collect();
        let named = self
            .observation
            .elements
            .iter()
            .filter(|element| actions.iter().any(|action| action["ref"] == element.r#ref));
        let (targets, reason) = (named.cloned().collect(), turn.step.reason.clone());
        // An element is protected by its ref and by the page's prices. Without one, the whole page is compared.
        let unnamed = action.place().r#ref.is_none() && !matches!(action, Action::Goto { .. } | Action::NewTab { .. });
        let (before, _) = self.page.observe_change(None).await?;
        self.record(turn, Stage::Decided).await?;
        let waiting = Waiting::Approval { step: turn.step.number, cause, reason, actions, targets };
        batch.approved = self.wait_for_person(waiting).await?.approve == Some(true);
        if !batch.approved {
            return Ok(Some(Error::conflict("rejected", "a person rejected this, so it was not done")));
        }
        let (after, changed) = self.page.observe_change(None).await?;
        Ok(if unnamed && changed || amounts(&before) != amounts(&after) {
            Some(Error::conflict("stale_ref", "the page changed while this waited for approval, so it was not done"))
        } else {
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use super::commits;

    #[test]
    fn buttons_that_commit_are_told_from_those_that_look() {
        for name in [
            "Buy now",
            "Yes, delete",
            "Zahlungspflichtig bestellen",
            "Sí, eliminar",
            "Payer 12 €",
            "注文を確定する",
            "Оплатить",
        ] {
            assert!(commits(name), "{name}");
        }
        for name in
            ["Search", "Orders", "Sort by order date", "Bestellungen", "Suchen", "Buscar", "検索", "Payment help"]
        {
            assert!(!commits(name), "{name}");
        }
    }
}
