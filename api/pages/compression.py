"""gzip, for a class that shares one access point. No page holds a secret that it could leak."""

import gzip

from flask import Response, request


def compressed(response: Response) -> Response:
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"]:
        response.set_data(gzip.compress(response.get_data(), compresslevel=3, mtime=0))
        response.content_encoding = "gzip"
    return response
