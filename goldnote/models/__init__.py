from goldnote.models.api_token import ApiToken as ApiToken
