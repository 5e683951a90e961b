"""What the `two_facts` fixture stores. Neither is an example in a tool's description, which every request holds."""

PRIVATE, SHARED = "Takes lithium for bipolar disorder", "Keeps seven hens"


def heard(request):
    return {text for text in (PRIVATE, SHARED) if text in request}
