output server string = 'images.azurecr.io'
