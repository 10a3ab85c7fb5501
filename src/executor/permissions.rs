//! What a run may not do at all, and what it may do only with a person's approval.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, ErrorCode};
use crate::page::{Foresight, Page};
use crate::types::{Action, Approval, Snapshot};

#[derive(Clone, Copy, Default)]
pub struct Permissions {
    pub approval: Approval,
    pub allow_evaluate: bool,
}

impl Permissions {
    /// Why a model may not do this.
    pub fn forbid(&self, action: &Action, guards_secrets: bool) -> Option<Error> {
        let why = match action {
            Action::Evaluate { .. } if !self.allow_evaluate => "this run does not allow evaluate",
            Action::Evaluate { .. } if guards_secrets => {
                "evaluate could read a secret, and is off in a session with a vault"
            }
            _ if guards_secrets && action.pastes() => "pasting could carry a secret to another site; use fill",
            _ => return None,
        };
        Some(Error::conflict(ErrorCode::NotAllowed, why))
    }

    /// Why the action needs approval, if it does. `flagged` is what the model said of it.
    pub async fn cause_for_approval(&self, page: &Page, action: &Action, flagged: bool) -> Option<String> {
        match self.approval {
            _ if action.only_looks() => None,
            Approval::None => None,
            Approval::EveryStep => Some("every step needs approval".into()),
            Approval::Consequential if flagged => Some("the model flagged this as sending, buying or deleting".into()),
            Approval::Consequential => match page.actor.foresee(action).await {
                Foresight { post: Some(url), .. } => Some(format!("this sends a form to {url}")),
                Foresight { pressed, .. } => pressed
                    .filter(|pressed| {
                        matches!(&*pressed.role, "button" | "clickable" | "menuitem") && commits(&pressed.name)
                    })
                    .map(|pressed| format!("this presses {}", pressed.label())),
            },
        }
    }
}

/// The prices on a page, which must be the same after an approval as before it.
pub fn amounts(page: &Snapshot) -> Vec<String> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\p{Sc}|\b[A-Z]{3}) ?[0-9][0-9.,]*|[0-9][0-9.,]* ?(?:\p{Sc}|[A-Z]{3}\b|[円元원]|kr\b|zł)")
            .unwrap()
    });

    AMOUNT.find_iter(&page.words()).map(|found| found.as_str().to_owned()).collect()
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
