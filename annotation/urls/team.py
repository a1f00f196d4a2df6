from django.urls import path

from annotation.views import team

pages = [
    path("team/", team.team, name="team"),
    path("team/<int:member_id>/", team.edit_member, name="member"),
    path("team/<int:member_id>/invite/", team.invite_again, name="invite_member"),
    path("team/<int:member_id>/remove/", team.remove_member, name="remove_member"),
]
