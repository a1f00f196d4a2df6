OWN_APPS = ("goldnote", "annotation", "models_app")
