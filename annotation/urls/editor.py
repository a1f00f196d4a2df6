from django.urls import URLPattern, path

from annotation.views import items

pages: list[URLPattern] = [path("items/<int:item_id>/", items.item_page, name="item")]
api: list[URLPattern] = []
