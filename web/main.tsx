document.body.append("SkyFollower");
