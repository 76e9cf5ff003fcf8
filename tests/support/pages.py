"""What a person does on the console's pages."""

PHONE = {"width": 375, "height": 740}


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def decide(page, name):
    press(page, name)
    press(page.get_by_role("dialog"), name)


def send(page, text):
    if (agent := page.get_by_role("combobox", name="Agent")).is_enabled():
        agent.select_option("desk")
    page.get_by_label("Message", exact=True).fill(text)
    press(page, "Send")
