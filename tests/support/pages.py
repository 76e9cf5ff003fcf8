"""What a person does on the console's pages."""

PHONE = {"width": 375, "height": 740}


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def decide(page, name):
    press(page, name)
    press(page.get_by_role("dialog"), name)
