from models_app.urls import models, rules

pages = [*models.pages, *rules.pages]
api = [*models.api, *rules.api]
