//! Whether a method suits a problem, and which options it leaves idle.

use super::{Family, Task};
use crate::{Center, Error, Loss, Method, Order, Settings, Start};

impl Method {
    /// Why the method cannot solve the problem that `task` and `settings` pose.
    fn objection(self, task: Task, settings: &Settings) -> Option<&'static str> {
        let recipe = self.recipe()?;
        let is_convex = matches!(recipe.family, Family::Convex | Family::Pursuit);
        let other_loss =
            settings.loss.is_some_and(|loss| (loss == Loss::Robust) != self.is_robust());
        let objections = [
            (!self.serves(task), "does not solve this kind of problem"),
            (other_loss, "minimises another loss than --loss names"),
            (is_convex && settings.rank.is_some(), "finds the rank itself, and takes no --rank"),
            (is_convex && settings.psd, "takes no --psd"),
            (!is_convex && settings.rank.is_none(), "needs --rank"),
            (self.is_robust() && settings.is_penalized(), "takes no --lambda"),
        ];
        let first = objections.into_iter().find(|(holds, _)| *holds);
        first.map(|(_, objection)| objection).or_else(|| (recipe.objection)(settings))
    }
}

impl Settings {
    /// Whether [`complete`](crate::complete) makes a robust fit. A method implies its loss.
    pub fn completes_robustly(&self) -> bool {
        let is_implied = self.method.is_robust() && self.method.serves(Task::Rpca);
        self.loss.map_or(is_implied, |loss| loss == Loss::Robust)
    }

    /// Refuses a method that does not suit the problem, and names those that do.
    pub(crate) fn check_method(&self, task: Task) -> Result<(), Error> {
        if self.loss_recipe().is_some() && task != Task::Complete {
            let loss = self.loss.unwrap_or_default().name();
            return Err(Error::Settings(format!("--loss {loss} is only for completion")));
        }
        let Some(objection) = self.method.objection(task, self) else { return Ok(()) };
        let others = Method::names(|other| other.objection(task, self).is_none());
        let name = self.method.name();
        Err(Error::Settings(format!(
            "--method {name} {objection}; methods for this problem: {others}"
        )))
    }

    /// A warning for each option that is given, but changes nothing in this fit.
    pub(crate) fn idle_options(&self, task: Task) -> Vec<String> {
        let (recipe, method, mut warnings) = (self.method.recipe(), self.method.name(), Vec::new());
        let takes_start = match self.method_for_loss().family() {
            Some(Family::Smooth) => true,
            Some(Family::Robust) => task == Task::Sense,
            _ => false,
        };
        if self.start != Start::default() && !takes_start {
            let start = self.start.name();
            warnings
                .push(format!("--start {start} has no effect: --method {method} chooses its own"));
        }
        if self.order != Order::default() && !recipe.is_some_and(|recipe| recipe.is_incremental) {
            let order = self.order.name();
            warnings.push(format!(
                "--order {order} has no effect: --method {method} takes all measurements at once"
            ));
        }
        // `columns` gives each column its own unit.
        if self.is_automatic() && !matches!(self.center, Center::None | Center::Columns) {
            let center = self.center.name();
            warnings.push(format!(
                "--center {center} has no effect without --lambda: the fit learns its own offsets"
            ));
        }
        warnings
    }
}
